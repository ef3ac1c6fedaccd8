"""Gives each library of a package a run path that works in a conda environment.

A wheel's libraries look in Bazel's folders, which are gone, and then take the system's libstdc++,
which is too old for conda's libraries that load later. An extension's libraries do not look for
TensorFlow's at all.
"""

from __future__ import annotations

import argparse
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path


def libraries(package: Path) -> Iterator[Path]:
    for path in [package] if package.is_file() else sorted(package.rglob("*.so*")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True).strip()


def run_path(library: Path, own: Sequence[Path], extra: Sequence[Path]) -> str:
    """The folders of the package that hold what the library needs, and then the extra ones."""
    needed = patchelf("--print-needed", library).split()
    providers = [path for path in own if path.name in needed]
    # The nearest comes first, where a package holds two files of one name.
    providers.sort(key=lambda path: os.path.relpath(path, library.parent).count("/"))
    folders = dict.fromkeys([*(path.parent for path in providers), *extra])
    return ":".join(f"$ORIGIN/{os.path.relpath(folder, library.parent)}" for folder in folders)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="a folder, or one library")
    parser.add_argument("extra", nargs="+", type=Path, help="more folders to look in")
    parser.add_argument("--system", nargs="+", default=[], help="folders outside the environment")
    arguments = parser.parse_args()
    own = list(libraries(arguments.package))
    for library in own:
        folders = ":".join([run_path(library, own, arguments.extra), *arguments.system])
        # DT_RPATH, as conda sets it: unlike DT_RUNPATH, it comes before LD_LIBRARY_PATH.
        patchelf("--force-rpath", "--set-rpath", folders, library)


if __name__ == "__main__":
    main()
