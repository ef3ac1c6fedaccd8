"""`build` and `preflight`. They import heavy modules late, so that a refusal comes at once."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from tensorsmith import console
from tensorsmith.arguments import (
    Archive,
    AsJson,
    ChannelDir,
    Flavors,
    GpuArchs,
    Lines,
    Origins,
    OwnWheel,
    Patches,
    Pythons,
    Recipes,
    Source,
    request_of,
)
from tensorsmith.build.plan import Plan, make_plan
from tensorsmith.build.remote import user_bazelrc
from tensorsmith.channel.folder import Channel
from tensorsmith.errors import Failed, Refused
from tensorsmith.inputs.options import source_options
from tensorsmith.inputs.tensorrt import read_tensorrt
from tensorsmith.inputs.wheel import read_wheel
from tensorsmith.project import Project
from tensorsmith.recipes.rerender import rerender


def build(
    recipes: Recipes = None,
    tf: Lines = None,
    flavor: Flavors = None,
    python: Pythons = None,
    origin: Origins = None,
    channel: ChannelDir = Path("channel"),
    wheel: OwnWheel = None,
    archive: Archive = None,
    source: Source = None,
    patch: Patches = None,
    gpu_arch: GpuArchs = None,
    remote_cache: Annotated[
        str | None, typer.Option(metavar="URL", help="A server that shares Bazel's results.")
    ] = None,
    remote_executor: Annotated[
        str | None, typer.Option(metavar="URL", help="A server that runs Bazel's actions.")
    ] = None,
    fetch_only: Annotated[
        bool, typer.Option("--fetch-only", help="Stop each source build once it has its downloads.")
    ] = False,
    no_preflight: Annotated[
        bool, typer.Option("--no-preflight", help="Start source builds without checking first.")
    ] = False,
) -> None:
    """Build what the channel lacks, with what it needs first.

    With no recipe named, build the default line's recipes.
    """
    project = Project.find()
    request = request_of(
        project.matrix, tf, flavor, python, _source(origin) if fetch_only else origin
    )
    bazelrc = user_bazelrc(remote_cache, remote_executor)
    folder = Channel(channel.expanduser().resolve())
    options = replace(
        source_options(recipes or [], source, patch or [], gpu_arch or []),
        wheel=read_wheel(wheel) if wheel else None,
        archive=read_tensorrt(archive) if archive else None,
    )
    plan = make_plan(project.matrix, recipes or [], request, options, folder.versions("tensorrt"))
    _announce(project, plan)

    from tensorsmith.build.builder import Builder
    from tensorsmith.build.summary import print_summary
    from tensorsmith.preflight import report

    builder = Builder(project, folder, bazelrc, plan.options, fetch_only)
    if not no_preflight:
        checks = report.preflight(
            project, plan, builder.missing(list(filter(plan.matrix.source, plan.builds)))
        )
        for line in report.lines_of(checks, brief=True):
            console.note(line)
        if errors := report.count_errors(checks):
            raise Failed(
                f"preflight found {_problems(errors)}, so nothing was built",
                "Mend what is listed above. If a check is wrong, --no-preflight skips them.",
            )
    results = builder.build_all(plan.builds)
    print_summary(results, folder.root)
    sys.stdout.flush()
    for result in results:
        if result.error:
            raise result.error


def preflight(
    recipes: Recipes = None,
    tf: Lines = None,
    flavor: Flavors = None,
    python: Pythons = None,
    origin: Origins = None,
    channel: ChannelDir = Path("channel"),
    archive: Archive = None,
    source: Source = None,
    patch: Patches = None,
    gpu_arch: GpuArchs = None,
    as_json: AsJson = False,
) -> None:
    """Say in seconds whether a source build can succeed on this machine."""
    project = Project.find()
    request = request_of(project.matrix, tf, flavor, python, _source(origin))
    options = replace(
        source_options(recipes or [], source, patch or [], gpu_arch or []),
        archive=read_tensorrt(archive) if archive else None,
    )
    in_channel = Channel(channel.expanduser().resolve()).versions("tensorrt")
    plan = make_plan(
        project.matrix, recipes or [], request, options, in_channel, only_checking=True
    )
    _announce(project, plan)

    from tensorsmith.preflight import report

    checks = report.preflight(project, plan, plan.builds)
    if as_json:
        rows = [{"build": str(b)} | asdict(check) for b, found in checks.items() for check in found]
        print(json.dumps({"checks": rows}, indent=2), flush=True)
    else:
        print(*report.lines_of(checks), sep="\n", flush=True)
    if errors := report.count_errors(checks):
        raise Failed(f"preflight found {_problems(errors)}", "Mend what is listed above.")


def _source(origin: list[str] | None) -> list[str]:
    if origin and not {"source", "all"} & {
        w.strip() for text in origin for w in text.lower().split(",")
    }:
        raise Refused("this is for source builds only", "Leave --origin out.")
    return ["source"]


def _announce(project: Project, plan: Plan) -> None:
    """Says what the selection implies, and brings the generated files up to date."""
    for text in plan.notes:
        console.note(text)
    for path in rerender(project):
        console.note(f"Rerendered {path.relative_to(project.root)}")


def _problems(count: int) -> str:
    return f"{count} problem{'s' * (count != 1)}"


COMMANDS = (build, preflight)
