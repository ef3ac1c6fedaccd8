"""Shows the phase that a build is in: a live line on a terminal, a line for each phase in CI."""

import re
import time
from types import TracebackType
from typing import Self

from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from tensorsmith import console

# The lines of conda-build's output that begin a phase. `==>` is a recipe's own step.
PHASES = (
    (re.compile(r"==> (.{1,80})$"), r"\1"),
    (re.compile(r"BUILD START"), "making the build environment"),
    (re.compile(r"\[([\d,]+) / ([\d,]+)\] "), r"building with Bazel (\1 of \2 actions)"),
    (re.compile(r"INFO: \d+ process(?:es)?: (.*)\.$"), r"building with Bazel (\1)"),
    (re.compile(r"Packaging ([a-z0-9-]+)$"), r"packaging \1"),
    (re.compile(r"number of files: ([1-9]\d*)"), r"compressing \1 files"),
    (re.compile(r" *environment location: .*/_test_env"), "making the test environment"),
    (re.compile(r"===== testing package: ([\w.-]+)-[^-]+-[^-]+ ="), r"testing \1"),
)


def phase_in(line: str) -> str | None:
    for pattern, phase in PHASES:
        if match := pattern.match(line.rstrip()):
            return match.expand(phase)
    return None


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


class BuildProgress:
    def __init__(self, title: str) -> None:
        self.phase = ""
        self._title = title
        self._start = time.monotonic()
        self._live = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
            console=console.stderr,
            transient=True,
        )
        self._task = self._live.add_task(title)

    def __enter__(self) -> Self:
        if console.stderr.is_terminal:
            self._live.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if console.stderr.is_terminal:
            self._live.stop()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def enter(self, phase: str) -> None:
        if phase != self.phase:
            self.phase = phase
            self._live.update(self._task, description=f"{self._title}: {phase}")
            if not console.stderr.is_terminal:
                console.note(f"  {clock(self.seconds):>6}  {phase}")

    def read(self, line: str) -> None:
        if line.startswith("warning: "):
            console.note(line.rstrip())
        elif phase := phase_in(line):
            self.enter(phase)
