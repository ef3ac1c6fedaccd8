"""Takes builds through conda-build, the library check and into the channel, one at a time."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Literal, TextIO

from filelock import FileLock, Timeout

from tensorsmith import console, process
from tensorsmith.build.failure import failure_in
from tensorsmith.build.progress import BuildProgress
from tensorsmith.build.remote import write_bazelrc
from tensorsmith.build.revision import revision_of
from tensorsmith.channel.folder import Channel
from tensorsmith.channel.libraries import check_libraries
from tensorsmith.errors import Failed
from tensorsmith.matrix.model import Build
from tensorsmith.project import Project, cache_dir
from tensorsmith.recipes.command import mambabuild
from tensorsmith.recipes.outputs import Package, outputs
from tensorsmith.recipes.rerender import wheel_pins
from tensorsmith.toolchain import conda_forge
from tensorsmith.toolchain.environment import Toolchain, forget_packages

Status = Literal["built", "up to date", "failed", "not started"]


@dataclass(frozen=True)
class Result:
    build: Build
    status: Status
    package: Package  # the recipe's first
    seconds: float | None = None
    error: Failed | None = None


@dataclass(frozen=True)
class Job:
    build: Build
    revision: int
    packages: list[Package]
    is_done: bool


@dataclass(frozen=True)
class Builder:
    project: Project
    channel: Channel
    bazelrc: str = ""  # the user's flags for Bazel

    def build_all(self, plan: Sequence[Build]) -> list[Result]:
        """Builds what the channel lacks, and stops at the first failure."""
        self.channel.repair_index()
        jobs = [self._job(build) for build in plan]  # so a broken recipe is refused at once
        if all(job.is_done for job in jobs):
            return [Result(job.build, "up to date", job.packages[0]) for job in jobs]
        results: list[Result] = []
        with _sole_use_of_cache():
            try:
                for position, build in enumerate(plan, start=1):
                    job = self._job(build)  # anew, as another run may have done it meanwhile
                    if job.is_done:
                        results.append(Result(build, "up to date", job.packages[0]))
                    elif any(result.error for result in results):
                        results.append(Result(build, "not started", job.packages[0]))
                    else:
                        results.append(self._attempt(job, f"[{position}/{len(plan)}] {build}"))
            finally:
                forget_packages(str(package) for job in jobs for package in job.packages)
        return results

    def _job(self, build: Build) -> Job:
        packages = cache(partial(outputs, self.project.recipe_dir(build.recipe), build))
        present = self.channel.packages()
        revision = revision_of(packages, present)
        is_done = all(str(package) in present for package in packages(revision))
        return Job(build, revision, packages(revision), is_done)

    def _attempt(self, job: Job, title: str) -> Result:
        path = cache_dir() / "logs" / f"{job.build}-{datetime.now():%Y%m%d-%H%M%S}.log"
        path.parent.mkdir(exist_ok=True)
        console.note(f"{title} (log: {path})")
        with path.open("w+", encoding="utf-8") as log, BuildProgress(title) as progress:
            try:
                with _work_dir() as work:
                    self._build(job, work, log, progress)
            except Failed as failure:
                print(f"Failed while {progress.phase}: {failure.cause}", file=log)
                error = Failed(
                    f"{job.build} failed while {progress.phase}: {failure.cause}",
                    f"{failure.remedy}\nNothing of it entered the channel. The log: {path}".strip(),
                )
                return Result(job.build, "failed", job.packages[0], progress.seconds, error)
        return Result(job.build, "built", job.packages[0], progress.seconds)

    def _build(self, job: Job, work: Path, log: TextIO, progress: BuildProgress) -> None:
        build = job.build
        progress.enter("setting up the toolchain")
        environment = Toolchain.ready().environment | {"PYTHONUNBUFFERED": "1"}
        environment |= write_bazelrc(self.bazelrc, work / "remote.bazelrc")

        def run(*command: str | Path) -> None:
            root = self.project.root
            if not process.run_logged(
                command, cwd=root, environment=environment, log=log, on_line=progress.read
            ):
                log.seek(0)
                raise failure_in(log)

        # The recipe can fetch too, but conda-build hides the user's PIP_* variables from it.
        if pins := wheel_pins(self.project.matrix, build):
            progress.enter("fetching wheels")
            script = self.project.recipe_dir(build.recipe) / "shared" / "fetch_wheels.py"
            run("python", script, f"--cache={cache_dir()}/wheels", *pins)

        # boa breaks on a space in a path, and leaves a package that failed where it built it.
        # So it sees the channel through a link, and builds into a channel of its own.
        staging, local = Channel(work / "staging"), []
        if self.project.matrix.recipes[build.recipe].needs:
            local.append(work / "channel")
            local[0].symlink_to(self.channel.root)
        channels = [*(folder.as_uri() for folder in local), conda_forge.location()]
        progress.enter("rendering and solving")
        run(
            *mambabuild(build.recipe, build.variant | {"revision": str(job.revision)}, channels),
            *("--croot", work / "root", "--output-folder", staging.root),
        )

        progress.enter("checking libraries")
        staged = staging.packages()
        if set(staged) != set(map(str, job.packages)):
            raise Failed(
                f"conda-build made {sorted(staged)}, not {sorted(map(str, job.packages))}",
                "If the recipe was edited during the build, build again.",
            )
        for package in job.packages:
            check_libraries(package, staged[str(package)], [staging.root, *local], work / "check")
        progress.enter("adding to the channel")
        self.channel.add([staged[str(package)] for package in job.packages])


@contextmanager
def _sole_use_of_cache() -> Iterator[None]:
    """Two runs of conda-build that share a package cache race with each other."""
    lock = FileLock(cache_dir() / "build.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        console.note(f"Waiting for another build that uses {cache_dir()}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _work_dir() -> Iterator[Path]:
    work = cache_dir() / "tensorsmith-work"  # the cache may be a folder with the user's own work
    shutil.rmtree(work, ignore_errors=True)  # what a killed run left
    work.mkdir(exist_ok=True)
    try:
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)
