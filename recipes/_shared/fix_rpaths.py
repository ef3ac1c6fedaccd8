"""Makes each library of a package load in a conda environment.

A wheel's libraries look in Bazel's folders, which are gone, and then take the system's libstdc++,
which is too old for conda's libraries that load later. An extension's libraries do not look for
TensorFlow's at all. And from 2.41 on, glibc refuses a library that asks for an executable stack.
"""

from __future__ import annotations

import argparse
import mmap
import os
import re
import struct
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

GNU_STACK, EXECUTE = 0x6474E551, 1
# To pass a nested function on, GCC writes `movabs CHAIN, %r10; jmp *%r11; nop` on the stack and
# runs it there. The code that does so holds these bytes as constants, near each other.
TRAMPOLINE_LOAD, TRAMPOLINE_JUMP, NEAR = b"\x49\xba", b"\x49\xff\xe3\x90", 256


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


def asks_for_executable_stack(library: Path) -> bool:
    """On x86-64, a library that does not say is taken to ask."""
    with library.open("rb") as file:
        table, count = struct.unpack("<32xQ16xH6x", file.read(64))
        file.seek(table)
        flags = dict(struct.iter_unpack("<II48x", file.read(56 * count)))
    return bool(flags.get(GNU_STACK, EXECUTE) & EXECUTE)


def runs_code_on_the_stack(library: Path) -> bool:
    """Most that ask do not: an assembly file with no note about the stack is enough to ask."""
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        jumps = [found.start() for found in re.finditer(re.escape(TRAMPOLINE_JUMP), data)]
        return any(TRAMPOLINE_LOAD in data[max(at - NEAR, 0) : at + NEAR] for at in jumps)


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
        if asks_for_executable_stack(library):
            if runs_code_on_the_stack(library):
                print(f"warning: {library.name} runs code on its stack, so that stays executable")
            else:
                patchelf("--clear-execstack", library)


if __name__ == "__main__":
    main()
