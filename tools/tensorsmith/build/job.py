"""A build with the names of its packages, and what became of it."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from tensorsmith.build.revision import revision_of
from tensorsmith.channel.folder import Channel
from tensorsmith.errors import Failed
from tensorsmith.matrix.model import Build
from tensorsmith.provenance.untested import can_be_tested_here
from tensorsmith.recipes.extra import install_name
from tensorsmith.recipes.outputs import Package, outputs
from tensorsmith.recipes.view import RecipeView

Status = Literal["built", "fetched", "up to date", "withdrawn", "to build", "failed", "not started"]


@dataclass(frozen=True)
class Result:
    build: Build
    status: Status
    package: Package  # the recipe's first
    seconds: float | None = None
    error: Failed | None = None
    install: str | None = None  # the package that people ask for, if not the recipe's name

    @property
    def is_in_channel(self) -> bool:
        return self.status in ("built", "up to date")


@dataclass(frozen=True)
class Job:
    view: RecipeView
    revision: int
    packages: list[Package]
    is_done: bool
    is_withdrawn: bool = False  # it is done: the same recipe would give the same fault

    @classmethod
    def of(cls, view: RecipeView, channel: Channel) -> "Job":
        packages = cache(partial(outputs, view.recipe_dir, view.build, options=view.options))
        removals = channel.removals()
        present = channel.packages()
        used = {*present, *removals}
        pruned = {stem for stem, removal in removals.items() if removal.is_pruned}
        revision = revision_of(packages, used, pruned)
        if (lead := str(packages(revision)[0])) in present and can_be_tested_here(present[lead]):
            revision = revision_of(packages, used, {lead})  # made again, as a pruned one is
        stems = set(map(str, packages(revision)))
        is_withdrawn = not stems.isdisjoint(removals.keys() - pruned)
        return cls(view, revision, packages(revision), stems <= used, is_withdrawn)

    @property
    def build(self) -> Build:
        return self.view.build

    def result(
        self, status: Status, seconds: float | None = None, error: Failed | None = None
    ) -> Result:
        install = install_name(self.view.meta)
        if status == "up to date" and self.is_withdrawn:
            status = "withdrawn"
        return Result(self.build, status, self.packages[0], seconds, error, install)
