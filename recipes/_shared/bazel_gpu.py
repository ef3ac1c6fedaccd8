"""What a list of GPUs means to TensorFlow's build, and to clang."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

NAMES = {
    "cuda": (r"(sm|compute)_\d{2,3}[a-z]?", "sm_80, or compute_90 to add PTX"),
    "rocm": (r"gfx[0-9a-f]{3,4}", "gfx90a"),
}
VARIABLES = {
    "cuda": ("TF_CUDA_COMPUTE_CAPABILITIES", "HERMETIC_CUDA_COMPUTE_CAPABILITIES"),  # 2.16, 2.18 on
    "rocm": ("TF_ROCM_AMDGPU_TARGETS",),
}
ROOT = "external/conda"
CUDA = "targets/x86_64-linux"


@dataclass(frozen=True)
class Gpu:
    variables: dict[str, str] = field(default_factory=dict)  # read by TensorFlow's repository rules
    copts: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)


def prepare(device: str, listed: str, repository: Path) -> Gpu:
    """Completes @conda for a device, and says how to compile for the GPUs in a comma list."""
    if device not in NAMES:
        return Gpu()
    gpu = (_cuda if device == "cuda" else _rocm)(_parse(device, listed), repository)
    return replace(gpu, variables=variables(device, listed) | gpu.variables)


def variables(device: str, listed: str) -> dict[str, str]:
    """How TensorFlow's own rules are told the GPUs."""
    if device not in NAMES:
        return {}
    return dict.fromkeys(VARIABLES[device], ",".join(_parse(device, listed)))


def _parse(device: str, listed: str) -> list[str]:
    archs = [arch.strip().lower() for arch in listed.split(",")]
    pattern, example = NAMES[device]
    for arch in archs:
        if not re.fullmatch(pattern, arch):
            sys.exit(f"error: {arch!r} is no {device} target. Write one such as {example}.")
    return archs


def _cuda(archs: list[str], repository: Path) -> Gpu:
    # clang looks for CUDA's version in include/cuda.h, beside bin and nvvm.
    (repository / CUDA / "include").rename(repository / "include")
    machine_code = dict.fromkeys(arch.replace("compute_", "sm_") for arch in archs)
    ptx = [arch.replace("compute_", "sm_") for arch in archs if arch.startswith("compute_")]
    return Gpu(
        copts=[
            *("-x", "cuda", f"--cuda-path={ROOT}"),
            "-Wno-unknown-cuda-version",  # conda's CUDA is newer than the line's clang
            *("-U__FLOAT128__", "-U__SIZEOF_FLOAT128__"),  # libstdc++ would use it on the GPU
            *(f"--offload-arch={arch}" for arch in machine_code),
            "--no-cuda-include-ptx=all",
            *(f"--cuda-include-ptx={arch}" for arch in ptx),
        ],
        includes=["include"],
        libraries=[
            f"{CUDA}/lib/{path.name}" for path in repository.glob(f"{CUDA}/lib/libcudart.so.??")
        ],
    )


def _rocm(archs: list[str], repository: Path) -> Gpu:
    rocm = Path(os.environ.get("ROCM_PATH") or "/opt/rocm")
    if not (rocm / "include/hip/hip_runtime.h").is_file():
        sys.exit(f"error: {rocm} has no include/hip/hip_runtime.h. Set ROCM_PATH to your ROCm.")
    libraries = [f"lib/{path.name}" for path in rocm.glob("lib/libamdhip64.so.?")]
    for part in ("include/hip", *libraries):
        link = repository / "rocm" / part
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(rocm.resolve() / part)
    return Gpu(
        variables={"ROCM_PATH": str(rocm)},
        copts=[
            *("-x", "hip", f"--rocm-path={ROOT}/rocm"),
            f"--rocm-device-lib-path={ROOT}/lib/amdgcn/bitcode",
            *(f"--offload-arch={arch}" for arch in archs),
        ],
        includes=["rocm/include"],
        libraries=[f"rocm/{name}" for name in libraries],
    )
