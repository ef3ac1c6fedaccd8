"""C, C++ and Java programs, in an environment with no Python, against Python's results."""

import array
import shlex
from pathlib import Path

import pytest

from support import run

PROGRAMS = Path(__file__).with_name("programs")
ZEN = {"TF_ENABLE_ZENDNN_OPTS": "1", "TF_ENABLE_ONEDNN_OPTS": "0"}


@pytest.fixture(scope="module")
def folder(default_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    run(default_environment / "bin/python", PROGRAMS / "export_model.py", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def prefix(channel, make_environment):
    prefix = make_environment("libtensorflow_cc ==2.20.0 cpu_*", "libzentf", channels=[channel])
    assert not (prefix / "bin/python").exists()
    return prefix


@pytest.fixture(scope="module")
def tools(make_environment):
    return (
        make_environment(
            "clangxx_impl_linux-64 18.*", "sysroot_linux-64 2.28.*", "pkg-config", "cmake", "make"
        )
        / "bin"
    )


def check(folder, *command, env=None):
    """Returns what the program says on standard error."""
    result = run(*command, cwd=folder, env={"LD_LIBRARY_PATH": ""} | (env or {}))
    expected = array.array("f", (folder / "y.bin").read_bytes())
    assert max(map(abs, expected)) > 1
    assert list(map(float, result.stdout.split())) == pytest.approx(list(expected), abs=1e-3)
    return result.stderr


def pkg_config(tools, prefix, *arguments):
    found = run(tools / "pkg-config", *arguments, env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"})
    return shlex.split(found.stdout)


def test_c_with_pkg_config(folder, prefix, tools):
    flags = pkg_config(tools, prefix, "--cflags", "--libs", "tensorflow")
    run(tools / "x86_64-conda-linux-gnu-clang", PROGRAMS / "serve.c", *flags, "-o", folder / "c")
    check(folder, "./c")


def test_cxx_with_cmake_runs_zen_kernels(folder, prefix, tools):
    env = {
        "CC": tools / "x86_64-conda-linux-gnu-clang",
        "CXX": tools / "x86_64-conda-linux-gnu-clang++",
    }
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_MAKE_PROGRAM={tools}/make", "-DLINE=2.20"]
    run(tools / "cmake", "-S", PROGRAMS, "-B", folder / "build", *options, env=env)
    run(tools / "cmake", "--build", folder / "build")
    check(folder, "build/serve_c")
    plain = check(folder, "build/serve_cc")
    assert "MatMul\n" in plain
    assert "op _Zen" not in plain
    ops = check(folder, "build/serve_cc", (folder / "build/plugin").read_text(), env=ZEN)
    assert "op _ZenMatMul\n" in ops
    assert "op _ZenConv2D\n" in ops or "op _ZenFusedConv2D\n" in ops


@pytest.mark.slow
def test_cxx_with_pkg_config(folder, prefix, tools):
    flags = pkg_config(tools, prefix, "--cflags", "--libs", "tensorflow_cc")
    compiler = tools / "x86_64-conda-linux-gnu-clang++"
    run(compiler, "-std=c++17", PROGRAMS / "serve.cc", *flags, "-o", folder / "cc")
    (plugin,) = pkg_config(tools, prefix, "--variable=plugin", "zentf")
    assert "op _ZenMatMul\n" in check(folder, "./cc", plugin, env=ZEN)


@pytest.mark.slow
def test_java_runs_zen_kernels_through_the_native_part(folder, prefix, make_environment):
    java = make_environment("openjdk 25.*") / "bin/java"
    program = ["--enable-native-access=ALL-UNNAMED", PROGRAMS / "Serve.java", prefix / "lib"]
    assert "_ZenMatMul" in check(folder, java, *program, env=ZEN)
