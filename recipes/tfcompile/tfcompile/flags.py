"""Upstream's flags, and those that a SavedModel needs."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

# Passed to the compiler as they are: each with its default and its help.
TARGET_FLAGS = {
    "cpp_class": ("", "the class to generate, with any namespaces: vision::Classifier"),
    "entry_point": ("entry", "the function's symbol; each model in one program needs its own"),
    "target_triple": ("x86_64-pc-linux", "the platform, as LLVM names it"),
    "target_cpu": ("", "the CPU, as in clang's -march: haswell, znver3, x86-64-v3"),
    "target_features": ("", "features to add or remove: +avx2,+fma"),
    "mlir_components": ("", "the MLIR passes to use: None or Bridge"),
}
OUTPUT_FLAGS = {
    "out_header": ("out.h", "the C++ header"),
    "out_function_object": ("out_model.o", "the object file with the model's code and weights"),
    "out_metadata_object": ("out_helper.o", "the object file that --gen_program_shape fills"),
    "out_constant_buffers_object": (
        "",
        "a separate, larger object file for the weights; in 2.20 it selects XLA's thunk runtime",
    ),
    "out_session_module": ("", "the HLO snapshot, as a binary proto"),
}
SWITCHES = {
    "gen_name_to_index": "generate LookupArgIndex and LookupResultIndex",
    "gen_program_shape": "generate ProgramShape(); link with -lxla_aot_shapes",
}
# Upstream has these, but the compiler in the wheel gives no way to set them.
UNREACHABLE = (
    *("debug_info", "debug_info_path_begin_marker", "experimental_quantize"),
    *("sanitize_dataflow", "sanitize_abilists_dataflow"),
)


class Refused(Exception):
    """A mistake in the request, with the next step."""


def truth(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() in ("true", "1")


def shape(text: str) -> tuple[str, list[int]]:
    name, _, sizes = text.rpartition("=")
    if not re.fullmatch(r"[1-9]\d*([,x][1-9]\d*)*|", sizes):
        raise argparse.ArgumentTypeError(f"{text!r} is not like image=1,224,224,3")
    return name, [int(size) for size in re.findall(r"\d+", sizes)]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tfcompile",
        allow_abbrev=False,
        description="Compiles a TensorFlow model into an object file and a C++ header.",
        epilog="XLA's own flags pass through, such as --xla_cpu_multi_thread_eigen=false.",
    )
    switch = {"nargs": "?", "const": True, "default": False, "type": truth, "metavar": "BOOL"}
    graph = parser.add_argument_group("a graph")
    graph.add_argument("--graph", type=Path, help="a GraphDef (text if *.pbtxt), or a SavedModel")
    graph.add_argument("--config", type=Path, help="its feeds and fetches: a tf2xla.Config")
    graph.add_argument("--dump_fetch_nodes", help="only print the fetches", **switch)  # type: ignore[arg-type]
    model = parser.add_argument_group("a SavedModel")
    model.add_argument("--saved_model", dest="graph", type=Path, metavar="DIR", help="its folder")
    model.add_argument("--signature", default="serving_default", help="default: %(default)s")
    model.add_argument("--batch_size", type=int, help="for each input whose first size is open")
    model.add_argument(
        "--input_shape",
        type=shape,
        action="append",
        default=[],
        metavar="NAME=SIZES",
        help="an input's whole shape: image=1,224,224,3",
    )
    for title, flags in ("the code", TARGET_FLAGS), ("outputs", OUTPUT_FLAGS):
        group = parser.add_argument_group(title)
        for name, (default, text) in flags.items():
            text += f" (default: {default})" if default else ""
            metavar = "FILE" if flags is OUTPUT_FLAGS else "NAME"
            group.add_argument(f"--{name}", default=default, metavar=metavar, help=text)
    for name, text in SWITCHES.items():
        group.add_argument(f"--{name}", help=text, **switch)  # type: ignore[arg-type]
    for name in UNREACHABLE:
        parser.add_argument(
            f"--{name}", nargs="?", const="true", default="", help=argparse.SUPPRESS
        )
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Checks all that can be checked before TensorFlow's slow import."""
    options = make_parser().parse_args([a for a in arguments if not a.startswith("--xla_")])
    options.xla_flags = [argument for argument in arguments if argument.startswith("--xla_")]
    for name in UNREACHABLE:
        if getattr(options, name) not in ("", "false", "0"):
            raise Refused(f"the compiler in TensorFlow's wheel has no --{name}. Leave it out.")
    for path in filter(None, (options.graph, options.config)):
        if not path.exists():
            raise Refused(f"{path} does not exist. Check the path.")
    if options.dump_fetch_nodes:
        if not options.config:
            raise Refused("--dump_fetch_nodes needs --config.")
        return options
    _check_model(options)
    if not re.fullmatch(r"(::)?[A-Za-z_]\w*(::[A-Za-z_]\w*)*", options.cpp_class, re.ASCII):
        raise Refused("give --cpp_class the name of a C++ class, such as vision::Classifier.")
    if not re.fullmatch(r"[A-Za-z_]\w*", options.entry_point, re.ASCII):
        raise Refused("give --entry_point a name of letters, digits and underscores.")
    _check_outputs(options)
    return options


def outputs(options: argparse.Namespace) -> dict[str, Path]:
    return {name: Path(getattr(options, name)) for name in OUTPUT_FLAGS if getattr(options, name)}


def _check_model(options: argparse.Namespace) -> None:
    if not options.graph:
        raise Refused("name a model: --saved_model DIR, or --graph FILE with --config FILE.")
    if options.graph.name == "saved_model.pb":
        options.graph = options.graph.parent
    if options.graph.suffix.lower() in (".keras", ".h5"):
        raise Refused(f'{options.graph} is a Keras file. Make a SavedModel: model.export("DIR").')
    if options.graph.is_dir():
        if not any(options.graph.glob("saved_model.pb*")):
            raise Refused(f"{options.graph} has no saved_model.pb. Name a SavedModel's folder.")
        if options.config:
            raise Refused("a SavedModel's signature takes the place of --config. Leave it out.")
    elif not options.config:
        raise Refused("a graph needs --config, which names its feeds and fetches.")
    elif options.batch_size or options.input_shape:
        raise Refused("a graph takes its shapes from --config. Set them there.")
    if options.batch_size is not None and options.batch_size < 1:
        raise Refused("--batch_size must be 1 or more.")


def _check_outputs(options: argparse.Namespace) -> None:
    taken = {path.resolve() for path in (options.graph, options.config) if path}
    for name, path in outputs(options).items():
        if (path.exists() and not path.is_file()) or path.resolve() in taken:
            raise Refused(f"--{name} is no plain file, or is in use already. Name a new one.")
        taken.add(path.resolve())
