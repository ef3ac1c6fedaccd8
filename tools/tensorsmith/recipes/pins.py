"""What a recipe is told about each of its builds: the contents of its builds.json.

conda-build reads that file many times in one run, so what builds share is written once, as a
layer. shared/this.j2 lays a build's own pins over the layers that it names.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from packaging.version import Version

from tensorsmith import cpus
from tensorsmith.matrix.model import (
    CPU_LEVEL,
    DEVICES,
    ORIGINS,
    TENSORFLOW,
    Build,
    Matrix,
    Release,
    Source,
)
from tensorsmith.matrix.selection import default_build

# A build number is rank * REVISIONS + revision, so that no revision outranks a faster flavor.
REVISIONS = 1000
# The variant key through which the user brings what matrix.yaml does not pin, by origin.
BROUGHT_AS = {"wheel": "wheel_file", "source": "source_dir"}
# pixi 0.69 solves for the oldest CPU, whatever its manifest says of archspec, but takes the
# kernel's version from there. So this version, which no kernel has, states a level.
PIXI_LINUX = "4.17.0.0.{level}"

Pins = dict[str, object]
Patches = Mapping[tuple[str, str], list[str]]  # by origin and by the release's key


def builds_json(matrix: Matrix, name: str, patches: Patches, files: Mapping[str, str]) -> str:
    layers: dict[str, Pins] = {}
    builds: dict[str, Pins] = {}
    for build, option in _every_build(matrix, name):
        own = dict(_layers(matrix, build, patches))
        layers |= own
        builds[str(build)] = {"layers": list(own)} | _own_pins(matrix, build)
        if option:
            builds[str(build)]["only_with"] = option
    axes = {"recipe", *matrix.recipes[name].axes}
    sections: dict[str, object] = {
        "comment": "Written from matrix.yaml by `tensorsmith rerender`. Do not edit.",
        "recipe": name,
        "default": default_build(matrix, name).variant,
        "patches": sorted({patch for listed in patches.values() for patch in listed}),
        "files": dict(files),
        "layers": layers,
        "builds": builds,
        "refusals": [
            {"when": {k: v for k, v in rule.when.items() if k != "recipe"}, "reason": rule.reason}
            for rule in matrix.refusals
            if name in rule.when.get("recipe", [name]) and set(rule.when) <= axes
        ],
    }
    return _one_row_to_a_line(sections, depth=2) + "\n"


def wheel_pins(matrix: Matrix, build: Build) -> list[str]:
    """A build's wheels, as fetch_wheels.py takes them."""
    release = matrix.release(build)
    return [
        f"{wheel.name}=={wheel.version}:{python}:{wheel.sha256[python]}"
        for wheel in (release.wheels_for(build.flavor) if release else ())
        if build.origin == "wheel" and (python := wheel.python_for(build))
    ]


def cpu_names(matrix: Matrix) -> dict[str, int]:
    """What tensorsmith-cpu-level has a package for, with its level."""
    return {**matrix.cpu_levels, **_pixi_names(matrix)}


def _pixi_names(matrix: Matrix) -> dict[str, int]:
    return {f"pixi_v{level}": level for level in sorted(set(matrix.cpu_levels.values()))}


def archive_pins(source: Source) -> list[str]:
    """A source build's archives, as fetch_source.py takes them."""
    return [f"{a.folder}={a.url}#{a.checksum or ''}" for a in source.archives]


def _every_build(matrix: Matrix, name: str) -> Iterator[tuple[Build, str | None]]:
    """Each with the variant key that it cannot do without, if there is one."""
    yield from ((build, None) for build in matrix.builds[name])
    for origin, option in BROUGHT_AS.items():
        wider = replace(matrix, brought=origin)
        for build in matrix.combinations(name):
            if build.origin == origin and matrix.why_not(build) and not wider.why_not(build):
                yield build, option


def _layers(matrix: Matrix, build: Build, patches: Patches) -> Iterator[tuple[str, Pins]]:
    release = matrix.release(build)
    assert release, "only a build that can exist has pins"
    key = build.tf or release.version
    yield key, _release_pins(matrix, build, release) | {"patches": patches.get(("wheel", key), [])}
    if build.flavor:
        flavor = matrix.flavors[build.flavor]
        yield (
            build.flavor,
            {
                "device": flavor.device,
                "demerits": DEVICES.index(flavor.device),
                "march": flavor.march,
                "gpu_archs": ",".join(flavor.gpu_archs),
                "needs": flavor.needs,
            },
        )
    if matrix.device(build) == "cuda":
        yield f"{key} cuda", {"cuda": release.cuda}
    if source := matrix.source(build):
        pins = _source_pins(source) | {"source_patches": patches.get(("source", key), [])}
        yield " ".join([key, "source", *source.flavors]), pins


def _release_pins(matrix: Matrix, build: Build, release: Release) -> Pins:
    pins: Pins = {
        "version": release.version,
        "glibc": release.glibc,
        "requires": release.requires,
        "host": release.host,
    }
    if build.tf:
        pins["clang"] = matrix.lines[build.tf].clang
        if demerits := _later_lines_below(matrix, build.recipe, build.tf):
            pins["demerits"] = demerits
    if build.recipe == CPU_LEVEL:
        pins["cpu_levels"] = cpu_names(matrix)
        pins["kernels"] = {
            name: PIXI_LINUX.format(level=level) for name, level in _pixi_names(matrix).items()
        }
    return pins


def _later_lines_below(matrix: Matrix, recipe: str, line: str) -> int:
    """How often the version falls from this line on. The solver would take it for the newest."""
    releases, lines = matrix.recipes[recipe].releases, matrix.values["tf"]
    versions = [
        Version(releases[tf].version) for tf in lines[lines.index(line) :] if tf in releases
    ]
    return sum(earlier > later for earlier, later in pairwise(versions))


def _source_pins(source: Source) -> Pins:
    pins = {
        "archives": archive_pins(source),
        "bazel": source.bazel,
        "targets": source.targets,
        "flags": source.flags,
        "source_build": source.build,
        "source_host": source.host,
    }
    overrides = {"glibc": source.glibc, "gpu_archs": ",".join(source.gpu_archs)}
    return {**pins, **{key: value for key, value in overrides.items() if value}}


def _own_pins(matrix: Matrix, build: Build) -> Pins:
    rank = matrix.flavors[build.flavor].rank if build.flavor else _place_of_line(matrix, build)
    first = (rank * len(ORIGINS) + ORIGINS.index(build.origin)) * REVISIONS
    # 0 is for the CUDA packages that need no driver, which pixi must rank below every other.
    pins: Pins = {"first_number": max(first, 1) if build.recipe == TENSORFLOW else first}
    if level := matrix.cpu_level(build):
        pins |= {"cpu_level": level, "archspec": cpus.name_of(level)}
    release = matrix.release(build)
    if release and build.python in release.on_python:
        pins["requires"] = release.requires_on(build.python)
    if release and (wheels := wheel_pins(matrix, build)):
        pins["wheels"] = wheels
        if compiler := release.wheels_for(build.flavor)[0].compiler:
            pins["compiler"] = compiler
    return pins


def _place_of_line(matrix: Matrix, build: Build) -> int:
    """One version of an extension may serve several lines, and each needs its own build numbers."""
    releases = matrix.recipes[build.recipe].releases
    if not build.tf:
        return 0
    version, lines = releases[build.tf].version, matrix.values["tf"]
    return [tf for tf in lines if tf in releases and releases[tf].version == version].index(
        build.tf
    )


def _one_row_to_a_line(data: object, depth: int, indent: str = "") -> str:
    """JSON that a diff can show."""
    if not depth or not data or not isinstance(data, dict | list):
        return json.dumps(data)
    inner = indent + "  "
    if isinstance(data, list):
        rows, brackets = [json.dumps(item) for item in data], "[]"
    else:
        rows = [
            f"{json.dumps(key)}: {_one_row_to_a_line(value, depth - 1, inner)}"
            for key, value in data.items()
        ]
        brackets = "{}"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(rows) + f"\n{indent}{brackets[1]}"
