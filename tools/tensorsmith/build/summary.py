"""What `build` ends with: a table of results, and how to install them."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from tensorsmith import console
from tensorsmith.build.builder import Result
from tensorsmith.build.progress import clock
from tensorsmith.matrix.model import Build, serves


def print_summary(results: Sequence[Result], channel: Path) -> None:
    console.print_table(
        ("BUILD", "RESULT", "TIME", "PACKAGE"),
        (
            (
                str(result.build),
                result.status,
                "-" if result.seconds is None else clock(result.seconds),
                str(result.package) if _is_in_channel(result) else "-",
            )
            for result in results
        ),
    )
    if commands := install_commands([r.build for r in results if _is_in_channel(r)], channel):
        print("\nInstall with:", *commands, sep="\n  ")


def install_commands(builds: Sequence[Build], channel: Path) -> list[str]:
    """One command for each line and Python, as only those packages fit in one environment."""
    start = ["conda", "install", "--override-channels", "-c", str(channel), "-c", "conda-forge"]
    commands = []
    for lead in {(b.tf, b.python): b for b in builds if b.python}.values():
        first, *rest = dict.fromkeys(build.recipe for build in builds if serves(build, lead))
        commands.append(shlex.join([*start, f"python={lead.python}", f"{first}={lead.tf}", *rest]))
    return commands


def _is_in_channel(result: Result) -> bool:
    return result.status in ("built", "up to date")
