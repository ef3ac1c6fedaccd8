"""What differs between the compilers of TensorFlow's lines."""

from __future__ import annotations

from importlib import metadata
from typing import NamedTuple

from tfcompile.flags import Refused


class Mode(NamedTuple):
    xla_flags: str
    # The compiler insists on an object file for the weights.
    weights_apart: bool


class Line(NamedTuple):
    # The modes without --out_constant_buffers_object, and with it.
    one_object: Mode
    two_objects: Mode
    # The next step after each of the compiler's errors that gives none.
    advice: tuple[tuple[str, str], ...] = ()

    def explain(self, error: str) -> str:
        return " ".join([error, *(step for cause, step in self.advice if cause in error)])


# By default XLA hands work to YNNPACK, which it cannot write a header for.
_THUNKS_ONLY = Mode("--xla_cpu_experimental_ynn_fusion_type=", weights_apart=True)

LINES = {
    "2.20": Line(
        # Without the thunk runtime, the weights are stored once, not four times.
        Mode("--xla_cpu_use_thunk_runtime=false", weights_apart=False),
        Mode("--xla_cpu_use_thunk_runtime=true", weights_apart=True),
    ),
    "2.21": Line(
        _THUNKS_ONLY,
        _THUNKS_ONLY,
        advice=(
            ("3D convolution is not implemented", "For this model, install tfcompile=2.20."),
            ("Unsupported thunk type", "XLA cannot compile that op ahead of time. Take it out."),
        ),
    ),
}


def installed() -> Line:
    """Does not import TensorFlow, as XLA's flags must be set first."""
    version = metadata.version("tensorflow")
    name = ".".join(version.split(".")[:2])
    if name not in LINES:
        raise Refused(f"TensorFlow {version} is installed. Install one of {', '.join(LINES)}.")
    return LINES[name]
