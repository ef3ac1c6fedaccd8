"""Checks JAX's numbers: on an AMD GPU if there is one, and otherwise on the CPU."""

import importlib
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

PLUGIN = find_spec("jax_plugins")


def missing_libraries():
    folders = (PLUGIN or find_spec("jaxlib")).submodule_search_locations
    libraries = [path for folder in folders for path in Path(folder).rglob("*.so")]
    links = subprocess.check_output(["ldd", *libraries], text=True)
    return ", ".join(sorted(set(re.findall(r"(\S+) => not found", links))))


def check_results():
    jax = importlib.import_module("jax")
    assert jax.__version__ == os.environ["PKG_VERSION"]
    a, b = np.random.default_rng(0).standard_normal((2, 64, 64), dtype=np.float32)
    gradient = jax.jit(jax.grad(lambda x: jax.numpy.matmul(x, b, precision="highest").sum()))
    np.testing.assert_allclose(gradient(a), np.ones_like(a) @ b.T, atol=1e-4)
    if PLUGIN:
        assert any(name.startswith("jax_plugins.xla_rocm") for name in sys.modules)
    return jax.default_backend()


subprocess.run([sys.executable, "-m", "pip", "check"], check=True)
missing = missing_libraries()
if missing and not PLUGIN:
    if "TENSORSMITH_RECORDS_UNTESTED" not in os.environ:  # only `build` can mark the package
        sys.exit(f"error: this machine lacks {missing}, so it cannot run the test")
    print(f"warning: JAX was installed but not run, as this machine lacks {missing}")
elif check_results() == "cpu":
    assert missing or not Path("/dev/kfd").exists(), "JAX did not find this machine's AMD GPU"
    print("warning: JAX ran on the CPU only, as this machine lacks ROCm or an AMD GPU")
