"""A build with the names of its packages, and what became of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tensorsmith.build.ordinary import look_up
from tensorsmith.build.revision import revision_of
from tensorsmith.channel.folder import Channel
from tensorsmith.errors import Failed
from tensorsmith.matrix.model import Build
from tensorsmith.recipes.outputs import Package
from tensorsmith.recipes.view import OrdinaryView, View

Status = Literal["built", "fetched", "up to date", "withdrawn", "to build", "failed", "not started"]


@dataclass(frozen=True)
class Result:
    build: Build
    status: Status
    package: Package  # the recipe's first
    seconds: float | None = None
    error: Failed | None = None

    @property
    def is_in_channel(self) -> bool:
        return self.status in ("built", "up to date")


@dataclass(frozen=True)
class Job:
    view: View
    variant: Mapping[str, str]  # for conda-build
    packages: list[Package]  # the first stands for the build
    is_done: bool
    is_withdrawn: bool = False  # it is done: the same recipe would give the same fault
    reused: Sequence[Package] = ()  # the libraries that another Python's build has made
    number: int | None = None  # for an ordinary recipe, in place of its own

    @classmethod
    def of(cls, view: View, channel: Channel) -> "Job":
        if isinstance(view, OrdinaryView):
            found = look_up(view, channel)
            return cls(view, view.variant, *found[:3], number=found.number)
        removals = channel.removals()
        used = {*channel.packages(), *removals}
        pruned = {stem for stem, removal in removals.items() if removal.is_pruned}
        reused: list[Package] = []
        if view.shares_libraries:
            revision = revision_of(view.python_part, used, pruned, view.row["revision"])
            # A Python that is still to be built cannot use libraries that were withdrawn.
            is_built = used.issuperset(map(str, view.python_part(revision)))
            gone = pruned if is_built else removals
            lib_revision = revision_of(view.libraries, used, gone, view.row["lib_revision"])
            if used.issuperset(map(str, view.libraries(lib_revision))):
                reused = view.libraries(lib_revision)
        else:
            revision = lib_revision = revision_of(
                lambda n: view.python_part(n) + view.libraries(n),
                used,
                pruned,
                view.row["revision"],
            )
        packages = view.python_part(revision) + view.libraries(lib_revision)
        variant = view.variant | {"revision": str(revision)}
        if view.shares_libraries:
            variant |= {"lib_revision": str(lib_revision), "reuse_libraries": "1" if reused else ""}
        stems = set(map(str, packages))
        is_withdrawn = not stems.isdisjoint(removals.keys() - pruned)
        return cls(view, variant, packages, stems <= used, is_withdrawn, reused)

    @property
    def build(self) -> Build:
        return self.view.build

    @property
    def claim(self) -> str:
        """What two processes must not make at once: builds that share libraries count as one."""
        return str(replace(self.build, python=None) if self.view.shares_libraries else self.build)

    def result(
        self, status: Status, seconds: float | None = None, error: Failed | None = None
    ) -> Result:
        if status == "up to date" and self.is_withdrawn:
            status = "withdrawn"
        return Result(self.build, status, self.packages[0], seconds, error)
