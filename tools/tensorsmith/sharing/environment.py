"""Solves one environment against a channel, for the machine that it is meant for."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import rattler

from tensorsmith import console, cpus
from tensorsmith.errors import Failed
from tensorsmith.matrix.model import Axis, Build, Matrix
from tensorsmith.project import Project
from tensorsmith.recipes.extra import install_name
from tensorsmith.recipes.outputs import Package, outputs, rendered
from tensorsmith.sharing.address import public
from tensorsmith.sharing.choice import Choice
from tensorsmith.toolchain import conda_forge

DRIVER = "12"  # the CUDA major that the packages ask of NVIDIA's driver
ABI = "tensorflow-abi"


@dataclass(frozen=True)
class Machine:
    """The least that runs an environment."""

    glibc: str
    level: int  # of x86-64
    device: str

    @classmethod
    def running(cls, matrix: Matrix, builds: Collection[Build], glibc: str) -> "Machine":
        level = max(matrix.cpu_level(build) or 1 for build in builds)
        gpus = (device for build in builds if (device := matrix.device(build)) != "cpu")
        return cls(glibc, level, next(gpus, "cpu"))

    @property
    def virtual_packages(self) -> dict[str, tuple[str, str]]:
        own = {"__glibc": (self.glibc, "0"), "__archspec": ("1", cpus.name_of(self.level))}
        driver = {"__cuda": (DRIVER, "0")} if self.device == "cuda" else {}
        return conda_forge.NO_DRIVER | own | driver

    def __str__(self) -> str:
        gpu = {"cuda": f", and a driver for CUDA {DRIVER}", "rocm": ", and ROCm"}
        cpu = cpus.name_of(self.level).replace("_", "-")
        return f"Linux on {cpu} with glibc {self.glibc} or later{gpu.get(self.device, '')}"


@dataclass(frozen=True)
class Environment:
    name: str
    channels: list[str]
    specs: list[str]  # NAME=VERSION or NAME=VERSION=BUILD
    machine: Machine
    records: list[rattler.RepoDataRecord]


def solve(project: Project, choice: Choice, url: str, glibc: str) -> Environment:
    ours = conda_forge.names_in(url)
    wanted: dict[Build, list[str]] = {}
    for build in choice.builds:
        specs = list(_specs(project, build, choice.held.get(build, ())))
        # With a name that the channel lacks, the solver would take conda-forge's own build.
        if not (lacking := [spec for spec in specs if spec.partition("=")[0] not in ours]):
            wanted[build] = specs
        elif build in choice.optional:
            console.note(f"leaving {build.recipe} out: the channel does not have it")
        else:
            raise Failed(f"the channel has no {lacking[0]}", _how_to_build([build]))
    python = [f"python={build.python}" for build in wanted if build.python][:1]
    specs = python + [spec for specs in wanted.values() for spec in specs]
    machine = Machine.running(project.matrix, wanted, glibc)
    try:
        parsed = [rattler.MatchSpec(spec) for spec in specs]
        records = conda_forge.solve(parsed, [url], machine.virtual_packages)
    except conda_forge.Unsolvable as error:
        raise Failed(
            f"for {machine}, {error.cause.rstrip()}",
            f"{_how_to_build(list(wanted))}\nIf glibc is the cause, give a newer --glibc.",
        ) from None
    private = [url, conda_forge.location()]
    if (channels := list(map(public, private))) != private:
        console.note("The credentials are left out. Those who install must bring their own.")
    lead = choice.builds[0]
    name = "-".join(filter(None, (lead.recipe, lead.tf, lead.flavor)))
    return Environment(name, channels, specs, machine, records)


def _specs(project: Project, build: Build, held: Collection[Axis]) -> Iterator[str]:
    folder = project.recipe_dir(build.recipe)
    packages = outputs(folder, build, 0)
    by_name = {package.name: package for package in packages}
    usual = install_name(rendered(folder, build.variant)[0]) or build.recipe
    first = packages[0]
    chooser = by_name.get(f"{usual}-cpu") or by_name.get(usual) or first
    # On a GPU, the chooser says all that the flavor does.
    is_flavor_held = "flavor" in held and build.flavor and project.matrix.device(build) == "cpu"
    pattern = f"{build.flavor}_*" if is_flavor_held else ""
    if "origin" in held and build.origin in first.build_string.split("_"):
        pattern = f"{pattern or '*'}{build.origin}_*"
    if pattern and chooser.build_string != first.build_string:
        yield _spec(chooser)
        chooser = first  # the one whose name tells its flavor
    yield _spec(chooser, pattern)
    if ABI in by_name:  # a file cannot ask for strict priority, but conda-forge has no such package
        yield f"{ABI}={build.tf}"


def _spec(package: Package, pattern: str = "") -> str:
    return "=".join(filter(None, (package.name, package.version, pattern)))


def _how_to_build(builds: Sequence[Build]) -> str:
    commands = (
        shlex.join([b.recipe, *(w for a, value in b.variant.items() for w in (f"--{a}", value))])
        for b in builds
    )
    return "\n  tensorsmith build ".join(["The channel needs what this makes:", *commands])
