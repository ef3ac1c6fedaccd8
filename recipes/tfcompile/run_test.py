"""Compiles models, links each into a C++ program, and compares its results with TensorFlow's."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

layers = tf.keras.layers
SOURCES = Path("test").resolve()
BATCH = 8
CPU_FLAGS = {
    "cpu": set(),
    "avx2": {"avx2", "fma", "bmi2", "f16c"},
    "avx512": {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
}


def convolutional():
    # With FMA, our kernels take all but the grouped and the transposed convolution.
    return [
        tf.keras.Input((17, 15, 3)),
        layers.Conv2D(20, 3, padding="same", activation="relu"),
        layers.Conv2D(24, (3, 2), strides=2, activation="relu"),
        layers.Conv2D(16, 3, groups=2, padding="same"),
        layers.Conv2DTranspose(8, 3, strides=2),
        layers.Conv2D(8, 3, dilation_rate=2),
        layers.MaxPool2D(),
        layers.Flatten(),
        layers.Dense(10),
    ]


def dense():
    return [tf.keras.Input((300,)), layers.Dense(700, "relu"), layers.Dense(90, "tanh")]


def link_with_pkg_config(folder, *more):
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "xla-aot-runtime"], text=True
    )
    sources = [SOURCES / "main.cc", *folder.glob("*.o")]
    command = [
        os.environ["CXX"],
        "-std=c++17",
        "-I.",
        *sources,
        *shlex.split(flags),
        *more,
        "-o",
        "model",
    ]
    subprocess.run(command, cwd=folder, check=True)


def link_with_cmake(folder):
    options = [
        f"-DCMAKE_PREFIX_PATH={sys.prefix}",
        f"-DLINE={tf.__version__}",
        "-DCMAKE_CXX_FLAGS=",
    ]
    subprocess.run(["cmake", "-S", SOURCES, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)


def missing_instructions():
    (record,) = Path(sys.prefix).glob("conda-meta/xla-aot-runtime-*.json")
    flavor = json.loads(record.read_text())["build"].split("_")[0]
    return CPU_FLAGS[flavor] - set(Path("/proc/cpuinfo").read_text().split())


def check(name, make_layers, link, *flags):
    print(name, flush=True)
    folder = Path(name).resolve()
    tf.keras.utils.set_random_seed(0)
    model = tf.keras.Sequential(make_layers())
    model.export(str(folder / "saved"), verbose=False)
    command = ["tfcompile", "--saved_model=saved", f"--batch_size={BATCH}", *flags]
    subprocess.run(
        [*command, "--cpp_class=test::Model", "--out_header=model.h"], cwd=folder, check=True
    )
    link(folder)
    if missing_instructions():
        return
    x = np.random.standard_normal((BATCH, *model.input_shape[1:])).astype(np.float32)
    result = subprocess.check_output([folder / "model"], input=x.tobytes(), env={})
    expected = model(x).numpy()
    assert np.abs(expected).max() > 0.1
    np.testing.assert_allclose(
        np.frombuffer(result, np.float32), expected.ravel(), rtol=0, atol=1e-4
    )


check("convolutional", convolutional, link_with_pkg_config)
check("dense", dense, link_with_cmake, "--xla_cpu_multi_thread_eigen=false")
check("thunks", convolutional, link_with_pkg_config, "--out_constant_buffers_object=weights.o")
check("shapes", dense, lambda f: link_with_pkg_config(f, "-lxla_aot_shapes"), "--gen_program_shape")
if missing := missing_instructions():
    if "TENSORSMITH_RECORDS_UNTESTED" not in os.environ:  # only `build` can mark the package
        sys.exit(f"error: this machine lacks {min(missing)}, so it cannot run the test")
    print(f"warning: the programs were linked but not run, as this machine lacks {min(missing)}")
