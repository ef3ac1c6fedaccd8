"""Writes what matrix.yaml says into files that conda-build reads, so that recipes stand alone."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile

from ruamel.yaml import YAML

from tensorsmith.errors import Refused
from tensorsmith.matrix.document import Node, read_document
from tensorsmith.matrix.load import NAME
from tensorsmith.matrix.model import DEVICES, ORIGINS, Build, Matrix
from tensorsmith.matrix.selection import default_build
from tensorsmith.project import Project

HEADER = "# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.\n"
# A build number is rank * REVISIONS + revision, so that no revision outranks a faster flavor.
REVISIONS = 1000

Patches = Mapping[tuple[str, str], list[str]]  # by origin and line


def rerender(project: Project) -> list[Path]:
    """Brings the generated files up to date, and returns those that changed."""
    stale = stale_files(project)
    for path, text in stale.items():
        with NamedTemporaryFile(
            "w", encoding="utf-8", dir=path.parent, prefix=".", delete=False
        ) as file:
            file.write(text)
        Path(file.name).chmod(0o644)
        Path(file.name).replace(path)
    return list(stale)


def stale_files(project: Project) -> dict[Path, str]:
    """The generated files that differ from what is on disk, with the text that they should have."""
    return {
        path: text
        for path, text in _generated_files(project)
        if not path.exists() or path.read_text("utf-8", errors="replace") != text
    }


def _generated_files(project: Project) -> Iterator[tuple[Path, str]]:
    matrix = project.matrix
    axes = {axis: list(values) for axis, values in matrix.values.items()}
    yield (
        project.root / "conda_build_config.yaml",
        _yaml("Every axis. The file of this name in each recipe narrows it to one build.", axes),
    )
    for name in matrix.recipes:
        folder = project.recipe_dir(name)
        if not (folder / "meta.yaml").is_file():
            raise Refused(
                f"matrix.yaml lists {name}, but there is no recipes/{name}/meta.yaml",
                "Add the recipe, or take it out of matrix.yaml.",
            )
        default = {axis: [value] for axis, value in default_build(matrix, name).variant.items()}
        default["revision"] = ["0"]
        if any(_cpu_level(matrix, build.flavor) for build in matrix.builds[name]):
            default["cpu_name"] = list(matrix.cpu_levels)  # one small output for each
        yield (
            folder / "conda_build_config.yaml",
            _yaml("The default build. Choose another with --variants.", default),
        )
        yield (
            folder / "builds.yaml",
            _yaml(
                "The pins of each build that can exist, for shared/this.j2.",
                _builds(matrix, name, _patches(project, name)),
            ),
        )


def _builds(matrix: Matrix, name: str, patches: Patches) -> dict[str, object]:
    recipe = matrix.recipes[name]
    # One list for each line, which YAML then writes once and refers to.
    requires = {line: list(release.requires) for line, release in recipe.releases.items()}
    return {
        "recipe": name,
        "default": default_build(matrix, name).variant,
        "builds": {
            str(build): _pins(matrix, build)
            | {
                "requires": requires[build.tf],
                "patches": list(patches.get((build.origin, build.tf), [])),
            }
            for build in matrix.builds[name]
        },
        "refusals": [
            {
                "when": {key: list(rule.when[key]) for key in rule.when if key != "recipe"},
                "reason": rule.reason,
            }
            for rule in matrix.refusals
            if name in rule.when.get("recipe", [name])
            and set(rule.when) <= {"recipe", *recipe.axes}
        ],
    }


def _pins(matrix: Matrix, build: Build) -> dict[str, object]:
    release = matrix.recipes[build.recipe].releases[build.tf]
    pins: dict[str, object] = {
        "version": release.version,
        "clang": matrix.lines[build.tf].clang,
        "glibc": release.glibc,
    }
    if release.host:
        pins["host"] = list(release.host)
    rank = 0
    if build.flavor:
        flavor = matrix.flavors[build.flavor]
        rank = flavor.rank
        pins |= {
            "device": flavor.device,
            "demerits": DEVICES.index(flavor.device),
            "march": flavor.march,
            "gpu_archs": ",".join(flavor.gpu_archs),
        }
    if level := _cpu_level(matrix, build.flavor):
        pins |= {"cpu_level": level, "cpu_levels": matrix.cpu_levels}
    pins["first_number"] = (rank * len(ORIGINS) + ORIGINS.index(build.origin)) * REVISIONS
    return pins | {"wheels": wheel_pins(matrix, build)}


def wheel_pins(matrix: Matrix, build: Build) -> list[str]:
    """A build's wheels, as fetch_wheels.py takes them."""
    return [
        f"{wheel.name}=={wheel.version}:{python}:{wheel.sha256[python]}"
        for wheel in matrix.recipes[build.recipe].releases[build.tf].wheels_for(build.flavor)
        if build.origin == "wheel" and (python := wheel.python_for(build))
    ]


def _cpu_level(matrix: Matrix, flavor: str | None) -> int | None:
    """The x86-64 level that a CPU flavor asks of the machine, if it is above the baseline."""
    if not flavor or matrix.flavors[flavor].device != "cpu":
        return None
    level = matrix.flavors[flavor].march.partition("-v")[2]
    return int(level) if level else None


def _patches(project: Project, name: str) -> Patches:
    """A recipe's patch list: patches/series.yaml, by origin and then by line."""
    folder = project.recipe_dir(name) / "patches"
    series = folder / "series.yaml"
    if not series.exists():
        return {}
    top = read_document(series, str(series.relative_to(project.root)))
    return {
        (origin.choice("origin", ORIGINS), line.choice("line", project.matrix.lines)): [
            _patch(item, folder) for item in items.items()
        ]
        for origin, lines in top.pairs()
        for line, items in lines.pairs()
    }


def _patch(node: Node, folder: Path) -> str:
    node.matching(*NAME)
    if not (folder / node.text()).is_file():
        raise node.mistake(f"there is no patch {node.text()}", f"Put it in {folder}.")
    return node.text()


def _yaml(comment: str, data: object) -> str:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 200
    text = io.StringIO()
    yaml.dump(data, text)
    return f"{HEADER}# {comment}\n{text.getvalue()}"
