"""Solves one environment against a channel, and writes it down for conda, micromamba and pixi."""

import json
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import rattler

from tensorsmith import console
from tensorsmith.errors import Failed
from tensorsmith.matrix.model import Axis, Build, Matrix
from tensorsmith.project import Project
from tensorsmith.recipes.outputs import Package, outputs, rendered
from tensorsmith.sharing.address import public
from tensorsmith.sharing.choice import Choice
from tensorsmith.toolchain import conda_forge

DRIVER = "12"  # the CUDA major that the packages ask of NVIDIA's driver


@dataclass(frozen=True)
class Environment:
    name: str
    channel: str
    specs: list[str]
    machine: str  # in words
    records: list[rattler.RepoDataRecord]

    def as_yaml(self) -> str:
        channels = [public(self.channel), public(conda_forge.location())]
        return _lines(
            f"# For {self.machine}.",
            f"name: {self.name}",
            "channels:",
            *(f"  - {json.dumps(c) if '/' in c else c}" for c in (*channels, "nodefaults")),
            "dependencies:",
            *(f"  - {spec}" for spec in self.specs),
        )

    def as_lock(self) -> str:
        """conda's own format, with each package after those that it needs."""
        urls = {record.name.normalized: public(record.url) for record in self.records}
        return _lines(
            f"# {' '.join(self.specs)}",
            f"# For {self.machine}. Install with: conda create --name {self.name} --file FILE",
            "# platform: linux-64",
            "@EXPLICIT",
            *(
                f"{urls[record.name.normalized]}#{(record.sha256 or record.md5 or b'').hex()}"
                for record in rattler.PackageRecord.sort_topologically(list(self.records))
            ),
        )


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
    machine, in_words = _machine(project.matrix, list(wanted), glibc)
    try:
        records = conda_forge.solve([rattler.MatchSpec(s) for s in specs], [url], machine)
    except conda_forge.Unsolvable as error:
        raise Failed(
            f"for {in_words}, {error.cause.rstrip()}",
            f"{_how_to_build(list(wanted))}\nIf glibc is the cause, give a newer --glibc.",
        ) from None
    if any(public(address) != address for address in (url, conda_forge.location())):
        console.note("The credentials are left out. Those who install can put theirs in ~/.netrc.")
    lead = choice.builds[0]
    name = "-".join(filter(None, (lead.recipe, lead.tf, lead.flavor)))
    return Environment(name, url, specs, in_words, records)


def _specs(project: Project, build: Build, held: Collection[Axis]) -> Iterator[str]:
    folder = project.recipe_dir(build.recipe)
    packages = outputs(folder, build, 0)
    by_name = {package.name: package for package in packages}
    usual = (rendered(folder, build.variant)[0].get("extra") or {}).get("install") or build.recipe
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


def _spec(package: Package, pattern: str = "") -> str:
    return "=".join(filter(None, (package.name, package.version, pattern)))


def _machine(
    matrix: Matrix, builds: Sequence[Build], glibc: str
) -> tuple[dict[str, tuple[str, str]], str]:
    """The least machine that runs these builds, whatever this one is, and the same in words."""
    level = max(matrix.cpu_level(build) or 1 for build in builds)
    devices = {matrix.device(build) for build in builds}
    cpu = f"x86_64_v{level}" if level > 1 else "x86_64"
    machine = conda_forge.NO_DRIVER | {"__glibc": (glibc, "0"), "__archspec": ("1", cpu)}
    words = f"Linux on {cpu.replace('_', '-')} with glibc {glibc} or later"
    if "cuda" in devices:
        return machine | {"__cuda": (DRIVER, "0")}, f"{words}, and a driver for CUDA {DRIVER}"
    return machine, f"{words}, and ROCm" if "rocm" in devices else words


def _how_to_build(builds: Sequence[Build]) -> str:
    commands = (
        shlex.join([b.recipe, *(w for a, value in b.variant.items() for w in (f"--{a}", value))])
        for b in builds
    )
    return "\n  tensorsmith build ".join(["The channel needs what this makes:", *commands])


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
