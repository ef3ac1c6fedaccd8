"""The commands. They import heavy modules late, for a quick start."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
