"""The command line. Heavy modules are imported by the commands that use them, for a quick start."""

import json
import shlex
import signal
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from tensorsmith import __version__, console
from tensorsmith.build.plan import Plan, make_plan
from tensorsmith.build.remote import user_bazelrc
from tensorsmith.channel.folder import Channel
from tensorsmith.errors import Failed, TensorsmithError
from tensorsmith.inputs.options import Options, source_options
from tensorsmith.inputs.tensorrt import read_tensorrt
from tensorsmith.inputs.wheel import read_wheel
from tensorsmith.matrix import selection
from tensorsmith.matrix.model import AXES, Build, Matrix
from tensorsmith.project import Project
from tensorsmith.recipes import rerender as generated
from tensorsmith.recipes.command import mambabuild

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _axis(example: str, metavar: str) -> object:
    return typer.Option(
        help=f"{example}. Repeat it, or give a comma list or 'all'.",
        metavar=metavar,
        rich_help_panel="Selection (an axis left out takes its default, or the nearest value)",
    )


Recipes = Annotated[
    list[str] | None, typer.Argument(metavar="RECIPE", help="A folder in recipes, or 'all'.")
]
Lines = Annotated[list[str] | None, _axis("TensorFlow line, such as 2.16.2", "LINE")]
Flavors = Annotated[list[str] | None, _axis("How the code is compiled, such as cpu", "FLAVOR")]
Pythons = Annotated[list[str] | None, _axis("Python, such as 3.12", "VERSION")]
Origins = Annotated[list[str] | None, _axis("Where the code comes from: wheel or source", "ORIGIN")]
ChannelDir = Annotated[Path, typer.Option(metavar="DIR", help="The channel's folder.")]
OWN = "Your own inputs"
OwnWheel = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        rich_help_panel=OWN,
        help="A TensorFlow wheel to package in place of upstream's.",
    ),
]
Archive = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        rich_help_panel=OWN,
        help="The TensorRT .tar.gz file that you downloaded from NVIDIA.",
    ),
]
Source = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        rich_help_panel=OWN,
        help="A checkout or fork to build from. It is left untouched.",
    ),
]
Patches = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        rich_help_panel=OWN,
        help="A patch for the source, applied after ours. May repeat.",
    ),
]
GpuArchs = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LIST",
        rich_help_panel=OWN,
        help="The GPUs to compile for, such as sm_80,compute_90 or gfx90a.",
    ),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tensorsmith {__version__}")
        raise typer.Exit


@app.callback()
def tensorsmith(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Build a conda channel of TensorFlow and its extensions."""


@app.command()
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
) -> None:
    """Build what the channel lacks, with what it needs first.

    With no recipe named, build the default line's recipes.
    """
    project = Project.find()
    request = _request(project.matrix, tf, flavor, python, origin)
    bazelrc = user_bazelrc(remote_cache, remote_executor)
    folder = Channel(channel.expanduser().resolve())
    options = source_options(recipes or [], source, patch or [], gpu_arch or [])
    options = replace(options, wheel=read_wheel(wheel) if wheel else None)
    plan = _plan(project, recipes or [], request, folder, options, archive)

    from tensorsmith.build.builder import Builder
    from tensorsmith.build.summary import print_summary

    builder = Builder(project, folder, bazelrc, plan.options)
    results = builder.build_all(plan.builds)
    print_summary(results, builder.channel.root)
    sys.stdout.flush()
    for result in results:
        if result.error:
            raise result.error


@app.command()
def matrix(
    recipes: Recipes = None,
    tf: Lines = None,
    flavor: Flavors = None,
    python: Pythons = None,
    origin: Origins = None,
    channel: ChannelDir = Path("channel"),
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List builds, each with the plain conda command that makes it."""
    project = Project.find()
    request = _request(project.matrix, tf, flavor, python, origin)
    builds = selection.select(project.matrix, recipes or [], request)
    for text in (
        selection.notes(project.matrix, builds, request, recipes or []) if request.values else ()
    ):
        console.note(text)

    def command(build: Build) -> str:
        local = str(channel) if channel.is_absolute() else f"./{channel}"
        needs = [local] if project.matrix.needs(build) else []
        return shlex.join(mambabuild(build.recipe, build.variant, [*needs, "conda-forge"]))

    if as_json:
        print(json.dumps([asdict(b) | {"command": command(b)} for b in builds], indent=2))
    else:
        console.print_table(("BUILD", "COMMAND"), ((str(b), command(b)) for b in builds))


@app.command()
def rerender() -> None:
    """Pass matrix.yaml and the patch lists on to the files that conda-build reads."""
    project = Project.find()
    changed = [str(path.relative_to(project.root)) for path in generated.rerender(project)]
    print("\n".join(f"Wrote {path}" for path in changed) or "Everything is up to date.")


@app.command(context_settings={"allow_interspersed_args": False})
def run(command: Annotated[list[str], typer.Argument(metavar="COMMAND")]) -> None:
    """Run a command in the toolchain, such as: run conda mambabuild recipes/tensorflow"""
    from tensorsmith import process
    from tensorsmith.toolchain.environment import Toolchain

    process.become(command, Toolchain.ready().environment)


def _plan(
    project: Project,
    recipes: list[str],
    request: selection.Request,
    channel: Channel,
    options: Options,
    archive: Path | None,
) -> Plan:
    """Also says what the selection implies, and brings the generated files up to date."""
    options = replace(options, archive=read_tensorrt(archive) if archive else None)
    plan = make_plan(project.matrix, recipes, request, options, channel.versions("tensorrt"))
    for text in plan.notes:
        console.note(text)
    for path in generated.rerender(project):
        console.note(f"Rerendered {path.relative_to(project.root)}")
    return plan


def _request(matrix: Matrix, *options: list[str] | None) -> selection.Request:
    typed = {axis: values or [] for axis, values in zip(AXES, options, strict=True)}
    return selection.parse_request(matrix, typed)


def main() -> None:
    # So that a build stops its processes and cleans up, as it does after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="tensorsmith")
    except TensorsmithError as error:
        console.report(error)
        sys.exit(error.exit_status)
    except OSError as error:
        console.report(Failed(str(error), "Check that path's permissions, and the free space."))
        sys.exit(Failed.exit_status)
