"""Runs the compiler. Exit status: 0 done, 1 the compiler failed, 2 the request was refused."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from tfcompile import flags, lines, weights

# The compiler's process ends with this once it has said why it failed. LLVM's own exit is 1.
EXPLAINED = 3


def compile_model(options: argparse.Namespace, scratch: Path) -> None:
    """Writes each output into `scratch`, under the name of its flag."""
    line = lines.installed()
    mode = line.two_objects if options.out_constant_buffers_object else line.one_object
    # XLA reads its flags once, so they are set before TensorFlow loads.
    xla_flags = [mode.xla_flags, os.environ.get("XLA_FLAGS", "")]
    os.environ["XLA_FLAGS"] = " ".join([*xla_flags, *options.xla_flags])
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    # Their rewrites put in ops that XLA does not know.
    os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_ENABLE_ZENDNN_OPTS="0")

    from tensorflow.python import _pywrap_tfcompile

    from tfcompile import graphs

    if options.dump_fetch_nodes:
        fetches = graphs.read_config(options.config).fetch
        print(",".join(sorted({fetch.id.node_name for fetch in fetches})))
        return
    graph, config = graphs.read_model(options)
    (scratch / "graph.pb").write_bytes(graph.SerializeToString())
    (scratch / "config.pb").write_bytes(config.SerializeToString())
    # The compiler writes these even when they are not wanted.
    written = list(flags.OUTPUT_FLAGS)[: 4 if mode.weights_apart else 3]
    try:
        _pywrap_tfcompile.Compile(
            graph=str(scratch / "graph.pb"),
            config=str(scratch / "config.pb"),
            **{name: getattr(options, name) for name in (*flags.TARGET_FLAGS, *flags.SWITCHES)},
            **{name: str(scratch / name) for name in (*written, *flags.outputs(options))},
        )
    except RuntimeError as error:
        raise RuntimeError(line.explain(str(error).strip())) from None
    if mode.weights_apart and not options.out_constant_buffers_object:
        weights.merge(scratch / "out_constant_buffers_object", into=scratch / "out_function_object")
    replace_deprecated_types(scratch / "out_header")
    deliver({scratch / name: path for name, path in flags.outputs(options).items()})
    if options.gen_program_shape:
        print("tfcompile: for ProgramShape(), also link with -lxla_aot_shapes", file=sys.stderr)


def replace_deprecated_types(header: Path) -> None:
    """The compiler writes aliases that TensorFlow deprecates, which fail under -Werror."""
    header.write_bytes(re.sub(rb"::tensorflow::(u?int\d+)\b", rb"::\1_t", header.read_bytes()))


def deliver(files: dict[Path, Path]) -> None:
    """Replaces every output or none, so that a new header never lies beside an old object."""
    staged = {path: path.with_name(f".{path.name}.partial") for path in files.values()}
    try:
        for made, path in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(made, staged[path])
        for path, partial in staged.items():
            partial.replace(path)
    except OSError as error:
        for partial in filter(Path.exists, staged.values()):
            partial.unlink()
        raise flags.Refused(f"cannot write the outputs: {error}. Check their paths.") from None


def fail(message: object, status: int) -> NoReturn:
    print(f"tfcompile: error: {message}", file=sys.stderr)
    sys.exit(status)


def attempt(options: argparse.Namespace, scratch: Path) -> None:
    try:
        compile_model(options, scratch)
    except flags.Refused as error:
        fail(error, 2)
    except Exception as error:  # TensorFlow raises many kinds, each of which names its cause
        fail(str(error).strip(), EXPLAINED)


def main() -> None:
    try:
        options = flags.parse(sys.argv[1:])
    except flags.Refused as error:
        fail(error, 2)
    with TemporaryDirectory(prefix="tfcompile-") as scratch:
        # In a process of its own, because LLVM and XLA end it on a name that they do not know.
        compiler = multiprocessing.get_context("fork").Process(
            target=attempt, args=(options, Path(scratch))
        )
        compiler.start()
        compiler.join()
    if compiler.exitcode not in (0, 2, EXPLAINED):
        fail(
            "the compiler stopped, and its reason is above. Check --target_cpu, --target_triple "
            "and any --xla_ flags, and that there is enough memory.",
            1,
        )
    sys.exit(1 if compiler.exitcode == EXPLAINED else compiler.exitcode)
