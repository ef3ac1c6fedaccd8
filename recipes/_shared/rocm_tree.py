"""Checks a ROCm installation, and prints the path to give a build as ROCM_PATH.

hipcc takes a ROCm that has no .info/version for no ROCm, and looks in /opt/rocm instead. For such
a one, the path is a folder of links to it that has the file. The user's ROCm is never written to.
"""

from __future__ import annotations

import argparse
import re
import shutil
import sys
from pathlib import Path

VERSION_HEADERS = ("include/rocm-core/rocm_version.h", "include/rocm_version.h")
# What upstream's rules read, by the name of AMD's package that has it.
PARTS = {
    "hipcc": ["bin/hipcc"],
    "rocm-llvm": ["llvm/bin/clang"],
    "rocm-device-libs": ["amdgcn/bitcode"],
    "hip-dev": ["include/hip/hip_version.h", "lib/libamdhip64.so"],
    "hsa-rocr-dev": ["lib/libhsa-runtime64.so"],
    **{f"{name}-dev": [f"include/{name}/{name}.hpp"] for name in ("hipcub", "rocprim")},
    "miopen-hip-dev": ["include/miopen/version.h", "lib/libMIOpen.so"],
    "rocblas-dev": ["include/rocblas/internal/rocblas-version.h", "lib/librocblas.so"],
    "rocrand-dev": ["include/rocrand/rocrand_version.h", "lib/librocrand.so"],
    "roctracer-dev": ["include/roctracer/roctracer.h", "lib/libroctracer64.so"],
    "rocfft-dev": ["include/rocfft/rocfft-version.h"],
    **{
        f"{name}-dev": [f"lib/lib{name}.so"] for name in ("hipblas", "hipblaslt", "hiprand", "rccl")
    },
    **{
        f"{name}-dev": [f"include/{name}/{name}-version.h", f"lib/lib{name}.so"]
        for name in ("hipfft", "hipsparse", "hipsolver", "rocsolver")
    },
}


def version_of(rocm: Path) -> str | None:
    for header in filter(Path.is_file, (rocm / name for name in VERSION_HEADERS)):
        text = header.read_text(errors="replace")
        parts = dict(re.findall(r"#\s*define\s+ROCM_VERSION_(MAJOR|MINOR|PATCH)\s+(\d+)", text))
        if len(parts) == 3:
            return "{MAJOR}.{MINOR}.{PATCH}".format(**parts)
    return None


def problem_with(rocm: Path) -> str | None:
    if not rocm.is_dir():
        return f"there is no ROCm in {rocm}. Install it, or set ROCM_PATH to yours."
    if re.search(r"[^\w./+-]", str(rocm)):
        return f"upstream's rules cannot quote {rocm}. Set ROCM_PATH to a plainly named link to it."
    missing = [name for name, files in PARTS.items() if not all((rocm / f).exists() for f in files)]
    if (version_of(rocm) or "").startswith("5."):
        missing = [name for name in missing if name != "hipblaslt-dev"]  # optional until ROCm 6
    if missing := missing if version_of(rocm) else ["rocm-core", *missing]:
        return f"the ROCm in {rocm} is not whole. Install AMD's {', '.join(missing)}."
    return None


def view_of(rocm: Path, folder: Path) -> Path:
    if (rocm / ".info/version").is_file():
        return rocm
    shutil.rmtree(folder, ignore_errors=True)
    (folder / ".info").mkdir(parents=True)
    for path in (*rocm.iterdir(), *rocm.glob(".info/*")):
        if path.name != ".info" and path != rocm / ".info/version":
            (folder / path.relative_to(rocm)).symlink_to(path)
    (folder / ".info/version").write_text(f"{version_of(rocm)}\n")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rocm", type=Path)
    parser.add_argument("folder", type=Path, help="where to make the links, if they are needed")
    arguments = parser.parse_args()
    if problem := problem_with(arguments.rocm):
        sys.exit(f"error: {problem}")
    print(view_of(arguments.rocm, arguments.folder))


if __name__ == "__main__":
    main()
