"""Gives `conda mambabuild` to a conda that has no boa.

conda-build solves with libmamba by itself now, so only the name is missing.
"""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from conda import plugins


def mambabuild(arguments: Sequence[str]) -> object:
    # Late, as conda loads every plugin for every command.
    from conda_build.cli.main_build import execute

    return execute(arguments)


@plugins.hookimpl  # type: ignore[untyped-decorator]
def conda_subcommands() -> Iterator[object]:
    if find_spec("conda_build") and not find_spec("boa"):
        yield plugins.types.CondaSubcommand(
            name="mambabuild", summary="Another name for `conda build`.", action=mambabuild
        )
