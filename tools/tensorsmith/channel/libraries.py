"""Checks that every library a package needs resolves within its own dependencies.

conda-build's check of this takes minutes on TensorFlow. This one reads only dynamic sections.
"""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from rattler import PathsJson
from ruamel.yaml import YAML

from tensorsmith.errors import Failed
from tensorsmith.recipes.outputs import Package
from tensorsmith.toolchain import conda_forge

# glibc is the one thing that a conda package takes from the system.
GLIBC = (
    *("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libmvec.so.1", "libdl.so.2"),
    *("libpthread.so.0", "librt.so.1", "libresolv.so.2", "libutil.so.1", "libanl.so.1"),
)
PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Links:
    needed: tuple[str, ...]
    run_path: tuple[str, ...]


def check_libraries(
    package: Package,
    file: Path,
    channels: Sequence[Path],
    prefix: Path,
    machine: Mapping[str, tuple[str, str]] = conda_forge.ANY_MACHINE,
) -> None:
    """Installs the package in `prefix` with its dependencies and nothing else, and checks it."""
    files = [Path(entry.relative_path) for entry in PathsJson.from_package_archive(file).paths]
    if not files:
        return
    conda_forge.install(conda_forge.solve([package.spec], channels, machine), prefix)
    record = json.loads((prefix / "conda-meta" / f"{package}.json").read_bytes())
    optional = _optional_libraries(Path(record["extracted_package_dir"]))
    problems = list(unresolved(prefix, map(Path, record["files"]), optional))
    if problems:
        shown = "".join(f"\n  {problem}" for problem in problems[:PROBLEMS_SHOWN])
        raise Failed(
            f"{package.name} needs libraries that its dependencies and run paths do not give "
            f"({len(problems)} in all):{shown}",
            "Add the packages that hold them to its run requirements, or mend the run paths.",
        )


def unresolved(
    prefix: Path, files: Iterable[Path], optional: Collection[str] = ()
) -> Iterator[str]:
    """One line for each library that the loader would not find inside `prefix`."""
    inside = prefix.resolve()
    for file in files:
        path = inside / file
        try:
            links = read_links(path)
        except ELFError as error:
            yield f"{file} is damaged: {error}"
            continue
        folders = [_expand(entry, path.parent) for entry in links.run_path]
        folders = [folder for folder in folders if folder.is_relative_to(inside)]
        for name in links.needed:
            excused = name in GLIBC or any(fnmatch(f"/{name}", pattern) for pattern in optional)
            if not excused and not any((folder / name).is_file() for folder in folders):
                yield f"{file} needs {name}"


def read_links(path: Path) -> Links:
    """What a file asks of the loader: nothing, unless it is a dynamic ELF file."""
    needed: list[str] = []
    paths: dict[str, str] = {}
    if path.is_file() and not path.is_symlink():
        with path.open("rb") as file:
            segments = ELFFile(file).iter_segments() if file.read(4) == b"\x7fELF" else ()
            for tag in (
                t for s in segments if isinstance(s, DynamicSegment) for t in s.iter_tags()
            ):
                if tag["d_tag"] == "DT_NEEDED":
                    needed.append(vars(tag)["needed"])
                elif tag["d_tag"] in ("DT_RPATH", "DT_RUNPATH"):
                    paths |= vars(tag)
    run_path = paths.get("runpath", paths.get("rpath", ""))
    return Links(tuple(needed), tuple(filter(None, run_path.split(":"))))


def _expand(entry: str, origin: Path) -> Path:
    for spelling in ("${ORIGIN}", "$ORIGIN"):
        entry = entry.replace(spelling, str(origin))
    return Path(os.path.normpath(entry))


def _optional_libraries(extracted: Path) -> list[str]:
    """The patterns in the recipe's `missing_dso_whitelist`, conda-build's key for this."""
    meta = YAML(typ="base").load(extracted / "info" / "recipe" / "meta.yaml")
    return list(meta["build"].get("missing_dso_whitelist", []))
