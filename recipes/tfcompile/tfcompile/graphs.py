"""Reads what the compiler needs, a frozen graph and its feeds and fetches, from either input."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import message, text_format
from tensorflow.compiler.tf2xla import tf2xla_pb2
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tfcompile.flags import Refused

# The most that a protocol buffer can hold.
MAX_BYTES = 2**31 - 1


def read_config(path: Path) -> Any:
    return _read_proto(path, tf2xla_pb2.Config())


def read_model(options: argparse.Namespace) -> tuple[Any, Any]:
    """A GraphDef and a tf2xla.Config."""
    if options.graph.is_dir():
        return _freeze(options)
    return _read_proto(options.graph, tf.compat.v1.GraphDef()), read_config(options.config)


def _read_proto(path: Path, proto: Any) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise Refused(f"{path} is over the limit of 2 GiB. Feed its largest weights as inputs.")
    is_text = path.suffix.lower() == ".pbtxt"
    try:
        if is_text:
            text_format.Parse(path.read_text("utf-8-sig"), proto)
        else:
            proto.ParseFromString(path.read_bytes())
    except (text_format.ParseError, message.DecodeError, UnicodeError) as error:
        hint = "Correct it." if is_text else "If it is text, its name must end in .pbtxt."
        raise Refused(f"{path} is no {proto.DESCRIPTOR.name}: {error}. {hint}") from None
    return proto


def _freeze(options: argparse.Namespace) -> tuple[Any, Any]:
    variables = sum(path.stat().st_size for path in options.graph.glob("variables/*.data-*"))
    if variables > MAX_BYTES:
        raise Refused(
            f"the weights in {options.graph} are over the limit of 2 GiB. Split the model."
        )
    model = tf.saved_model.load(str(options.graph))
    if options.signature not in model.signatures:
        choices = ", ".join(model.signatures) or "none, so save it again with one"
        raise Refused(f"there is no signature {options.signature!r}. For --signature: {choices}.")
    signature = model.signatures[options.signature]
    inputs = dict(sorted(signature.structured_input_signature[1].items()))
    shapes = _shapes(inputs, options.input_shape, options.batch_size)
    results = sorted(signature.structured_outputs)

    def call(*tensors: Any) -> list[Any]:
        named = signature(**dict(zip(inputs, tensors)))
        return [named[name] for name in results]

    specs = [tf.TensorSpec(shapes[name], spec.dtype) for name, spec in inputs.items()]
    traced = tf.function(call, autograph=False).get_concrete_function(*specs)
    frozen = convert_variables_to_constants_v2(traced, lower_control_flow=False)

    config = tf2xla_pb2.Config()
    for name, tensor in zip(inputs, frozen.inputs):
        feed = config.feed.add(name=_identifier(name), type=tensor.dtype.as_datatype_enum)
        feed.id.node_name = tensor.op.name
        feed.shape.CopyFrom(tf.TensorShape(shapes[name]).as_proto())
    for name, tensor in zip(results, frozen.outputs):
        fetch = config.fetch.add(name=_identifier(name))
        fetch.id.node_name, fetch.id.output_index = tensor.op.name, tensor.value_index
    return frozen.graph.as_graph_def(), config


def _shapes(
    inputs: dict[str, Any], given: Sequence[tuple[str, list[int]]], batch_size: int | None
) -> dict[str, list[int]]:
    """XLA compiles for fixed shapes, so each size that the signature leaves open must be given."""
    # With one input, its name can be left out.
    shapes = {name or ",".join(inputs): sizes for name, sizes in given}
    for name in shapes.keys() - inputs.keys():
        raise Refused(f"there is no input {name!r}. For --input_shape: {', '.join(inputs)}.")
    for name, spec in inputs.items():
        if name not in shapes:
            if spec.shape.rank is None or not spec.shape[1:].is_fully_defined():
                raise Refused(f"input {name} has shape {spec.shape}. Give --input_shape {name}=...")
            sizes = spec.shape.as_list()
            if None in sizes:
                if not batch_size:
                    raise Refused(f"input {name} has shape {spec.shape}. Give --batch_size.")
                sizes[0] = batch_size
            shapes[name] = sizes
        if not spec.shape.is_compatible_with(shapes[name]):
            raise Refused(f"input {name} has shape {spec.shape}, so it cannot be {shapes[name]}.")
    return shapes


def _identifier(name: str) -> str:
    """The name as it appears in the class's methods: arg_NAME_data()."""
    return re.sub(r"^(?=\d)|[^A-Za-z0-9_]", "_", name)
