"""The commands. They import heavy modules late, for a quick start."""

import re
from collections.abc import Callable
from typing import Annotated

import typer

from tensorsmith.errors import Refused
from tensorsmith.project import Project

NUMBER = "(0|[1-9][0-9]{0,3})"


def bump(
    line: Annotated[str, typer.Argument(metavar="LINE", help="A release, such as 2.19.1.")],
) -> None:
    """Add a release line to matrix.yaml, or record the checksums that an existing one lacks."""
    project = Project.find()
    line = line.strip().lower().removeprefix("v")
    if line in project.matrix.lines or any(
        line in recipe.releases for recipe in project.matrix.recipes.values()
    ):
        from tensorsmith.upkeep.archives import pin_archives

        pin_archives(project, line)
    elif re.fullmatch(r"\.".join([NUMBER] * 3), line):
        from tensorsmith.upkeep.new_line import add_line

        add_line(project, line)
    else:
        raise Refused(
            f"{line[:40]!r} is not the number of a release", "Give all three parts, as in 2.19.1."
        )


COMMANDS: tuple[Callable[..., None], ...] = (bump,)
