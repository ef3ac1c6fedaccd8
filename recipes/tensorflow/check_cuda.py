"""Has TensorFlow open each CUDA library, and checks where it came from and its version.

TensorFlow opens them only once it has found a GPU. This calls its loaders directly, so it needs
no GPU and no driver.
"""

import ctypes
import json
import os
import re
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import tensorflow as tf
from packaging.requirements import Requirement
from packaging.version import Version

PREFIX = Path(sys.prefix).resolve()
RECORDS = {
    r["name"]: r for r in (json.loads(p.read_bytes()) for p in PREFIX.glob("conda-meta/*.json"))
}
MAJOR = RECORDS["cuda-version"]["version"].split(".")[0]
# Each of TensorFlow's loaders, with the library that it opens and NVIDIA's wheel of that library.
LOADERS = {
    "CudaRuntime": ("cudart", "cuda-runtime"),
    "Cublas": ("cublas", "cublas"),
    "CublasLt": ("cublasLt", "cublas"),
    "Cufft": ("cufft", "cufft"),
    "Cusolver": ("cusolver", "cusolver"),
    "Cusparse": ("cusparse", "cusparse"),
    "Cupti": ("cupti", "cuda-cupti"),
    "Cudnn": ("cudnn", "cudnn"),
    "Nccl": ("nccl", "nccl"),
    "Nvrtc": ("nvrtc", "cuda-nvrtc"),
    "NvInfer": ("nvinfer", None),
    "NvInferPlugin": ("nvinfer_plugin", None),
}
# The driver's own libraries, ROCm's, and NVSHMEM, which only XLA's jobs over many hosts use.
NOT_CHECKED = r"CudaDriver|Nvml|Hip.*|Roc.*|Miopen|Nvshmem"


def exported(pattern):
    """TensorFlow's C++ functions whose mangled names match, by the pattern's group."""
    found = {}
    for name in ("libtensorflow_cc.so.2", "libtensorflow_framework.so.2"):
        library = ctypes.CDLL(name)
        with (PREFIX / "lib" / name).open("rb") as file:
            names = file.read(128 << 20)  # the dynamic symbols come first
        for match in re.finditer(b"\0(?=(" + pattern + b")\0)", names):
            if hasattr(library, match[1].decode()):
                found.setdefault(match[2].decode(), getattr(library, match[1].decode()))
    return found


def call(function):
    """Calls a function with no arguments, and gives the words of the object that it returns."""
    result = (ctypes.c_size_t * 16)()
    function(result)
    return result


def loaded(name):
    maps = Path("/proc/self/maps").read_text()
    return {Path(path) for path in re.findall(rf"(?m) (/.*/lib{name}\.so[.\d]*)$", maps)}


def check_version(path, wheel):
    """NVIDIA keeps the ABI within a major version, so one pinned exactly is a lower bound."""
    (record,) = (r for r in RECORDS.values() if str(path.relative_to(PREFIX)) in r["files"])
    have = Version(record["version"])
    for requirement in map(Requirement, requires("tensorflow")):
        if re.fullmatch(rf"nvidia-{wheel}-cu\d+", requirement.name):
            oldest = min(Version(bound.version) for bound in requirement.specifier)
            assert have.major == oldest.major and have >= oldest, f"{have} is not {requirement}"
    return have


def check_libraries():
    loaders = exported(rb"_ZN\w+9DsoLoader\d+Get(\w+)DsoHandleEv")
    assert {"CudaRuntime", "Cublas", "Cudnn"} <= set(loaders), sorted(loaders)
    for key, loader in sorted(loaders.items()):
        if re.fullmatch(NOT_CHECKED, key) or (
            key.startswith("NvInfer") and "tensorrt" not in RECORDS
        ):
            continue
        name, wheel = LOADERS[key]
        call(loader)
        paths = loaded(name)
        assert paths and all(PREFIX in path.parents for path in paths), f"lib{name}: {paths}"
        print(f"lib{name}", check_version(min(paths), wheel))
    for path in loaded("nvJitLink"):  # cuSPARSE brings it in
        assert PREFIX in path.parents, path


def check_xlas_tools():
    assert f'--xla_gpu_cuda_data_dir="{PREFIX}"' in os.environ["XLA_FLAGS"]
    # Where that flag is not read, as from C, these are the folders that TensorFlow searches.
    (search,) = exported(rb"_ZN\w+18(CandidateCudaRoots)B5cxx11Ev").values()
    begin, end = call(search)[:2]
    roots = [ctypes.c_char_p.from_address(string).value for string in range(begin, end, 32)]
    own = [
        root
        for root in (Path(os.fsdecode(root)).resolve() for root in roots)
        if PREFIX in root.parents
    ]
    # 2.16 reads past the end of its library's path, and with some paths finds no folder in it.
    is_garbled = any(b"libtensorflow_" in root for root in roots)
    assert is_garbled or any((root / "bin/ptxas").is_file() for root in own), roots
    for root in PREFIX, *(root for root in own if (root / "bin/ptxas").is_file()):
        assert (root / "nvvm/libdevice/libdevice.10.bc").is_file(), root
        assert f"release {MAJOR}." in subprocess.check_output([root / "bin/ptxas", "-V"], text=True)


assert tf.test.is_built_with_cuda()
check_libraries()
check_xlas_tools()
