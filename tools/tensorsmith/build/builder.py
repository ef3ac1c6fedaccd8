"""Takes builds through conda-build, the library check and into the channel, one at a time."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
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
from tensorsmith.inputs.options import Options
from tensorsmith.matrix.model import Build
from tensorsmith.project import Project, cache_dir
from tensorsmith.recipes.command import mambabuild
from tensorsmith.recipes.outputs import Package, outputs, rendered
from tensorsmith.recipes.pins import wheel_pins
from tensorsmith.toolchain import conda_forge
from tensorsmith.toolchain.environment import Toolchain, forget_packages

# The step with which source.sh ends a build that only fetches.
ALL_FETCHED = "all is fetched, so the build stops here"

Status = Literal["built", "fetched", "up to date", "failed", "not started"]


@dataclass(frozen=True)
class Result:
    build: Build
    status: Status
    package: Package  # the recipe's first
    seconds: float | None = None
    error: Failed | None = None
    install: str | None = None  # the package that people ask for, if not the recipe's name


@dataclass(frozen=True)
class Job:
    build: Build
    revision: int
    packages: list[Package]
    is_done: bool
    install: str | None

    def result(
        self, status: Status, seconds: float | None = None, error: Failed | None = None
    ) -> Result:
        return Result(self.build, status, self.packages[0], seconds, error, self.install)


@dataclass(frozen=True)
class Builder:
    project: Project
    channel: Channel
    bazelrc: str = ""  # the user's flags for Bazel
    options: Options = field(default_factory=Options)
    fetch_only: bool = False  # whether source builds stop once they have their downloads

    def missing(self, plan: Sequence[Build]) -> list[Build]:
        return [build for build in plan if not self._job(build).is_done]

    def build_all(self, plan: Sequence[Build]) -> list[Result]:
        """Builds what the channel lacks, and stops at the first failure."""
        self.channel.repair_index()
        jobs = [self._job(build) for build in plan]  # so a broken recipe is refused at once
        if all(job.is_done for job in jobs):
            return [job.result("up to date") for job in jobs]
        results: list[Result] = []
        with _sole_use_of_cache():
            try:
                for position, build in enumerate(plan, start=1):
                    job = self._job(build)  # anew: it may have been built or edited meanwhile
                    if job.is_done:
                        results.append(job.result("up to date"))
                    elif any(result.error for result in results):
                        results.append(job.result("not started"))
                    else:
                        results.append(self._attempt(job, f"[{position}/{len(plan)}] {build}"))
            finally:
                forget_packages(str(package) for job in jobs for package in job.packages)
        return results

    def _job(self, build: Build) -> Job:
        folder, options = self.project.recipe_dir(build.recipe), self._options(build)
        packages = cache(partial(outputs, folder, build, options=options))
        present = self.channel.packages()
        revision = revision_of(packages, present)
        is_done = all(str(package) in present for package in packages(revision))
        extra = rendered(folder, build.variant | options)[0].get("extra") or {}
        return Job(build, revision, packages(revision), is_done, extra.get("install"))

    def _options(self, build: Build) -> dict[str, str]:
        return self.options.variant(self.project.matrix, build)

    def _attempt(self, job: Job, title: str) -> Result:
        path = cache_dir() / "logs" / f"{job.build}-{datetime.now():%Y%m%d-%H%M%S}.log"
        path.parent.mkdir(exist_ok=True)
        console.note(f"{title} (log: {path})")
        with path.open("w+", encoding="utf-8") as log, BuildProgress(title) as progress:
            try:
                with _work_dir() as work:
                    status = self._build(job, work, log, progress)
            except Failed as failure:
                print(f"Failed while {progress.phase}: {failure.cause}", file=log)
                error = Failed(
                    f"{job.build} failed while {progress.phase}: {failure.cause}",
                    f"{failure.remedy}\nNothing of it entered the channel. The log: {path}".strip(),
                )
                return job.result("failed", progress.seconds, error)
        return job.result(status, progress.seconds)

    def _build(self, job: Job, work: Path, log: TextIO, progress: BuildProgress) -> Status:
        build, matrix, options = job.build, self.project.matrix, self._options(job.build)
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
        if "wheel_file" not in options and (pins := wheel_pins(matrix, build)):
            progress.enter("fetching wheels")
            script = self.project.recipe_dir(build.recipe) / "shared" / "fetch_wheels.py"
            run("python", script, f"--cache={cache_dir()}/wheels", *pins)

        # boa breaks on a space in a path, and leaves a package that failed where it built it.
        # So it sees the channel through a link, and builds into a channel of its own.
        staging, local = Channel(work / "staging"), []
        if matrix.needs(build):
            local.append(work / "channel")
            local[0].symlink_to(self.channel.root)
        channels = [*(folder.as_uri() for folder in local), conda_forge.location()]
        progress.enter("rendering and solving")
        variant = build.variant | options | {"revision": str(job.revision)}
        if self.fetch_only and matrix.source(build):
            variant["fetch_only"] = "1"
        try:
            run(
                *mambabuild(build.recipe, variant, channels),
                *("--croot", work / "root", "--output-folder", staging.root),
            )
        except Failed:
            if progress.phase == ALL_FETCHED:
                return "fetched"
            raise
        self._admit(job, staging, local, work, progress)
        return "built"

    def _admit(
        self, job: Job, staging: Channel, local: list[Path], work: Path, progress: BuildProgress
    ) -> None:
        build, matrix = job.build, self.project.matrix
        progress.enter("checking libraries")
        staged = staging.packages()
        if set(staged) != set(map(str, job.packages)):
            raise Failed(
                f"conda-build made {sorted(staged)}, not {sorted(map(str, job.packages))}",
                "If the recipe was edited during the build, build again.",
            )
        # With no driver, an extension is checked beside a CPU build, which is far smaller.
        is_for_cuda = matrix.device(build) == "cuda" or build.recipe == "tensorrt"
        machine = conda_forge.ANY_MACHINE if is_for_cuda else conda_forge.NO_DRIVER
        for package in job.packages:
            folders = [staging.root, *local]
            check_libraries(package, staged[str(package)], folders, work / "check", machine)
        progress.enter("adding to the channel")
        kept = cache_dir() / "built-wheels" / str(build)  # where source.sh leaves them
        if matrix.source(build):
            self.channel.add_wheels(str(job.packages[0]), sorted(kept.glob("*.whl")))
        self.channel.add([staged[str(package)] for package in job.packages])
        shutil.rmtree(kept, ignore_errors=True)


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
