"""Finds, in the log of a failed build, the line that says why."""

import re
from collections import deque
from collections.abc import Iterable

from tensorsmith.errors import Failed

LINES_READ = 2000
LINES_SHOWN = 10
LINE_WIDTH = 500

# Tried in order: a pattern whose first group is the evidence, the cause, and the next step.
CAUSES = (
    (r"(?m)^(.*No space left on device.*)", "the disk is full", "Free some space."),
    (r"(?m)^error: (.+)", "", ""),
    (
        r"(?m)^(\S+:\d+:\d+: (?:fatal )?error: .+|ld.lld: error: .+)",
        "the code does not compile",
        "Once it is mended, the next build goes on from Bazel's cache.",
    ),
    (r"(?m)^ERROR: (.+)(?=(?:.|\n)*ERROR: Build did NOT complete)", "Bazel failed", ""),
    (
        r"(?m)^(.*(?:CondaHTTPError|Download error|Multi-download failed).*)",
        "no network",
        "Check the connection and any proxy, or set TENSORSMITH_CONDA_FORGE to a mirror's URL.",
    ),
    (
        r"Encountered problems while solving:\s+- (.+)",
        "the requirements cannot be met",
        "Check them in matrix.yaml and meta.yaml.",
    ),
    (
        r"(?m)^(Hunk #\d+ FAILED.*|can't find file to patch.*|patch: \*+ .*|Reversed \(or prev.*)",
        "a patch does not apply",
        "Refresh it, or take it out of patches/series.yaml.",
    ),
)
# conda-build's own traceback follows the real error, and says only that a script failed.
AFTERMATH = re.compile(
    r'(?m)^Traceback .*\n  File ".*conda.(?:mamba)?build.*|^(?:WARNING:.*)?Tests failed for '
)


def failure_in(log: Iterable[str]) -> Failed:
    text = "".join(line[:LINE_WIDTH].rstrip() + "\n" for line in deque(log, LINES_READ))
    # What went wrong in an earlier step, and was got over, is not the cause.
    text = re.split(r"(?m)^(?===> |===== testing package)", text)[-1]
    for pattern, cause, remedy in CAUSES:
        if match := re.search(pattern, text):
            return Failed(": ".join(filter(None, (cause, match[1].strip()))), remedy)
    before = AFTERMATH.split(text)[0]
    if "===== testing package" in before or "Tests failed for " in text:
        return Failed(f"a test failed:{_last_words(before)}")
    script_failed = "subprocess.CalledProcessError" in text
    return Failed(f"its last words were:{_last_words(before if script_failed else text)}")


def _last_words(text: str) -> str:
    """The last Python traceback's final frame and message, or else the last few lines."""
    lines = [line for line in text.splitlines() if line.strip()]
    frames = [index for index, line in enumerate(lines) if line.startswith('  File "')]
    is_recent = frames and len(lines) - frames[-1] < 100
    shown = lines[frames[-1] :][:LINES_SHOWN] if is_recent else lines[-LINES_SHOWN:]
    return "".join(f"\n  {line}" for line in shown)
