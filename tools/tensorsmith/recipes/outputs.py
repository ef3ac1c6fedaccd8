"""Names the packages that a build will make, from the row that its meta.yaml reads too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tensorsmith import __version__
from tensorsmith.matrix.model import TENSORFLOW, TENSORRT, TOOL, Build, Matrix
from tensorsmith.recipes.pins import Row

# How every build string ends.
DIGEST_AND_NUMBER = r"h[0-9a-f]+_(\d+)"
CHOOSERS = {"cpu": "tensorflow-cpu", "cuda": "tensorflow-gpu", "rocm": "tensorflow-rocm"}


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build_string: str

    def __str__(self) -> str:
        return f"{self.name}-{self.version}-{self.build_string}"

    @property
    def spec(self) -> str:
        return f"{self.name} =={self.version} {self.build_string}"


def install_name(matrix: Matrix, build: Build) -> str:
    """The package that people ask for: "" for none."""
    recipe = matrix.recipes[build.recipe]
    if recipe.install is not None:
        return recipe.install
    if build.recipe == TENSORFLOW and (device := matrix.device(build)) != "cpu":
        return "tensorflow-tensorrt" if TENSORRT in matrix.needs(build) else CHOOSERS[device]
    return build.recipe if build.recipe in recipe.packages else recipe.packages[-1]


def python_part(build: Build, row: Row, keys: Mapping[str, str], revision: int) -> list[Package]:
    """All but the libraries. The first stands for the build."""
    version, (label, digest, number) = row["version"], _name(row, keys, revision, "")
    string = f"{label}_h{digest}_{number}"
    if build.recipe == TENSORFLOW:
        choosers = [CHOOSERS[row["device"]], *(["tensorflow-tensorrt"] if row["tensorrt"] else [])]
        return [
            *_tensorflow(row, ["tensorflow-base"], ["tensorflow"], label, f"h{digest}_{number}"),
            *(Package(name, version, string) for name in choosers),
            *(
                Package(name, version, f"{label}_nodriver_h{digest}_{number}")
                for name in choosers
                if row.get("is_later_cuda")
            ),
        ]
    if row.get("cpu_levels"):
        return [
            Package(row["packages"][0], str(level), f"{cpu}_h{digest}_{number}")
            for cpu, level in row["cpu_levels"].items()
        ]
    if build.recipe == "tfcompile":
        command = Package("tfcompile", version, f"{build.origin}_h{digest}_{revision}")
        return [Package("xla-aot-runtime", version, string), command]
    if build.recipe == TENSORRT:
        version = keys.get("tensorrt_version") or version
    if build.recipe == TOOL:
        version = __version__
    return [Package(name, version, string) for name in row["packages"]]


def libraries(build: Build, row: Row, keys: Mapping[str, str], revision: int) -> list[Package]:
    """The packages that every Python may share."""
    if "lib_label" not in row:
        return []
    version, (label, digest, number) = row["version"], _name(row, keys, revision, "lib_")
    ending = f"h{digest}_{number}"
    if build.recipe == TENSORFLOW:
        abi = f"{version}.{keys.get('wheel_compiler') or row['compiler']}"
        return [
            *_tensorflow(row, ["libtensorflow", "libtensorflow_cc"], [], label, ending),
            Package("tensorflow-abi", abi, ending),
        ]
    return [Package(name, version, f"{label}_{ending}") for name in row["lib_packages"]]


def _name(row: Row, keys: Mapping[str, str], revision: int, prefix: str) -> tuple[str, str, int]:
    label = row[f"{prefix}label"]
    if compiler := keys.get("wheel_compiler"):
        label = label.replace(row["compiler"], compiler)
    digest = keys.get("checksum") or row[f"{prefix}digest"]
    return label, digest, row["numbers"][0] + revision


def _tensorflow(
    row: Row, with_files: list[str], empty: list[str], label: str, ending: str
) -> Iterator[Package]:
    """A CUDA build has its files under other names, and makes each usual name twice."""
    is_cuda = row["device"] == "cuda"
    for name in with_files if is_cuda else ():
        yield Package(f"{name}-cuda", row["version"], f"{label}_{ending}")
    for start in (label, f"{label}_nodriver") if is_cuda else (label,):
        for name in (*with_files, *empty):
            yield Package(name, row["version"], f"{start}_{ending}")
