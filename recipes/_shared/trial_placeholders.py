"""Runs a build's links and its wheel script before their inputs exist.

Each link gets its own command without the compiled code, and so makes an empty library. Those, and
empty files for whatever else is missing, are what the wheel script packs.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

NO_SYMBOLS = ("-Wl,--unresolved-symbols=ignore-all", "-Wl,--undefined-version")
# A quarter of the stack's limit is that of a command line, and the wheel's names 20,000 files.
STACK = 32 << 20


class Placeholders:
    """They lie among Bazel's outputs. One that a kill leaves is harmless: Bazel did not make it,
    and so runs its action."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self.scratch = root, scratch
        self.made: list[Path] = []

    def take(self, step: Mapping[str, Any]) -> None:
        outputs = [self.root / name for name in step["outputs"]]
        if not (missing := [path for path in outputs if not os.path.lexists(path)]):
            return
        self.made += missing
        for path in missing:
            is_folder = str(path.relative_to(self.root)) in step["folders"]
            (path if is_folder else path.parent).mkdir(parents=True, exist_ok=True)
        if "link" in step:
            self._link(step["link"], step["outputs"][0])
        elif "pack" in step:
            variables = {"TMPDIR": str(self.scratch), **step["environment"]}
            check("the wheel script", step["pack"], self.root, variables)
        elif step.get("copy") and (self.root / step["copy"]).is_file():
            shutil.copyfile(self.root / step["copy"], outputs[0])
        for path in missing:
            if not path.exists():
                path.touch()

    def _link(self, command: Sequence[str], output: str) -> None:
        words = self.scratch / "link.params"
        words.write_text("".join(f"{shlex.quote(word)}\n" for word in (*command[1:], *NO_SYMBOLS)))
        what = f"the link of {Path(output).name}"
        check(what, [command[0], f"@{words}"], self.root, os.environ)

    def remove(self) -> None:
        for path in self.made:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def check(what: str, command: Iterable[str], folder: Path, variables: Mapping[str, str]) -> None:
    """Exits if it fails, with the cause as the last line of the standard output."""
    try:
        child = subprocess.run(
            list(command),
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        said = child.stdout.strip() or f"exit status {child.returncode}"
        if child.returncode == 0:
            return
    except OSError as error:
        said = str(error)
    print(said, file=sys.stderr)
    lines = said.splitlines()
    cause = next((line for line in lines if "error: " in line.lower()), lines[-1])
    print(f"{what} failed, with placeholders for what is not compiled yet: {cause}")
    sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=Path, help="what trial_plan.py wrote")
    parser.add_argument("script", nargs="?", help="one that writes a wheel to the given folder")
    options = parser.parse_args()

    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    limit = STACK if hard == resource.RLIM_INFINITY else hard
    resource.setrlimit(resource.RLIMIT_STACK, (limit, hard))
    with TemporaryDirectory() as scratch:
        placeholders = Placeholders(Path("bazel-out").resolve().parent, Path(scratch))
        try:
            for step in json.loads(options.steps.read_bytes()):
                placeholders.take(step)
            if options.script:
                check("the wheel script", [options.script, scratch], Path(), os.environ)
        finally:
            placeholders.remove()


if __name__ == "__main__":
    main()
