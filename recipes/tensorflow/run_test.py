"""Runs real ops and checks their numbers, because a broken TensorFlow still imports."""

import importlib
import mmap
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

PACKAGE = Path(tf.__file__).parent
RANDOM = np.random.default_rng(0)


def test_version():
    assert tf.__version__ == os.environ["PKG_VERSION"]


def test_device_support_matches_the_flavor():
    flavor = os.environ["PKG_BUILD_STRING"].split("_")[0]
    assert tf.test.is_built_with_cuda() == (flavor == "cuda")
    assert tf.test.is_built_with_rocm() == (flavor == "rocm")


def test_matmul_with_and_without_xla():
    a, b = RANDOM.standard_normal((2, 64, 64), dtype=np.float32)
    np.testing.assert_allclose(tf.matmul(a, b), a @ b, atol=1e-4)
    np.testing.assert_allclose(tf.function(tf.matmul, jit_compile=True)(a, b), a @ b, atol=1e-4)


def test_convolution():
    image = RANDOM.standard_normal((1, 8, 8, 3), dtype=np.float32)
    kernel = RANDOM.standard_normal((3, 3, 3, 4), dtype=np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))
    expected = np.einsum("nhwcij,ijco->nhwo", windows, kernel)
    np.testing.assert_allclose(tf.nn.conv2d(image, kernel, 1, "VALID"), expected, atol=1e-4)


def test_keras_learns_a_linear_map():
    weights = np.array([[2.0], [-3.0]], dtype=np.float32)
    x = RANDOM.standard_normal((256, 2), dtype=np.float32)
    model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(1)])
    model.compile(tf.keras.optimizers.SGD(0.1), "mse")
    model.fit(x, x @ weights, epochs=10, verbose=0)
    np.testing.assert_allclose(model.get_weights()[0], weights, atol=1e-3)


def test_only_the_environments_cxx_runtime_is_loaded():
    maps = Path("/proc/self/maps").read_text().splitlines()
    loaded = {Path(line.split(maxsplit=5)[5]).parent for line in maps if "libstdc++" in line}
    assert loaded == {Path(sys.prefix, "lib").resolve()}


def is_python_module(library):
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        return data.find(f"PyInit_{library.stem}\0".encode()) >= 0


def test_every_native_module_imports():
    # From 2.20 a few modules lie at two paths, and only the deeper one is in use.
    libraries = sorted(PACKAGE.rglob("*.so"), key=lambda path: len(path.parts))
    modules = {path.stem: path for path in libraries if is_python_module(path)}
    assert len(modules) > 50
    for path in modules.values():
        importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))


def test_pip_sees_no_conflict():
    subprocess.run([sys.executable, "-m", "pip", "check"], check=True)


for name, test in list(globals().items()):
    if name.startswith("test_"):
        print(name, flush=True)
        test()
