"""The tfcompile command, and under --all its recipe in every flavor."""

import re
import shutil
from pathlib import Path

import pytest

from bazel_support import bazel_tools
from support import ROOT, run, tensorsmith
from tensorsmith.project import cache_dir

RECIPE = ROOT / "recipes/tfcompile"
GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Square" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
"""
CONFIG = """
feed { id { node_name: "x" } shape { dim { size: 4 } } }
fetch { id { node_name: "y" } name: "squares" }
"""
SAVE_MODEL = """
import tensorflow as tf
module = tf.Module()
module.scale = tf.Variable(2.0)
specs = [tf.TensorSpec([None, None], name="token_ids"), tf.TensorSpec([None, 3], name="extra")]
function = tf.function(lambda a, b: {"scaled": a * module.scale, "extra/sum": tf.reduce_sum(b)})
tf.saved_model.save(module, "saved", signatures=function.get_concrete_function(*specs))
"""
FILES = ["--graph=graph.pbtxt", "--config=config.pbtxt", "--cpp_class=Squares"]
SAVED = ["--saved_model=saved", "--cpp_class=Model"]


@pytest.fixture(scope="module")
def models(default_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "graph.pbtxt").write_text(GRAPH)
    (folder / "config.pbtxt").write_text(CONFIG, "utf-8-sig", newline="\r\n")
    (folder / "wrong.pbtxt").write_text(CONFIG.replace('"y"', '"nowhere"'))
    (folder / "model.keras").touch()
    run(default_environment / "bin/python", "-c", SAVE_MODEL, cwd=folder)
    return folder


@pytest.fixture
def tfcompile(default_environment, models, tmp_path):
    shutil.copytree(models, tmp_path, dirs_exist_ok=True)

    def tfcompile(*arguments, status=0):
        main = [default_environment / "bin/python", "-Bc", "from tfcompile.cli import main; main()"]
        result = run(*main, *arguments, cwd=tmp_path, env={"PYTHONPATH": RECIPE}, status=status)
        assert "Traceback" not in result.stderr
        return result

    return tfcompile


def test_upstreams_flags(tfcompile, tmp_path):
    outputs = ["--out_header", "new folder/squares.h", "--out_function_object", "squares.o"]
    target = ["--target_cpu=haswell", "--entry_point=square_all", "--gen_name_to_index=true"]
    tfcompile(*FILES, *outputs, *target, "--sanitize_dataflow=false")
    assert "result_squares_data()" in (tmp_path / "new folder/squares.h").read_text()
    code = run("objdump", "-d", tmp_path / "squares.o").stdout
    assert "<square_all>:" in code
    assert "vmul" in code  # AVX
    assert tfcompile("--config=config.pbtxt", "--dump_fetch_nodes").stdout == "y\n"


def test_a_saved_model_keeps_its_names(tfcompile, tmp_path):
    tfcompile(*SAVED, "--batch_size=2", "--input_shape=token_ids=2,5")
    header = (tmp_path / "out.h").read_text()
    assert re.search(r"arg_token_ids_count\(\) const {\s+return 10;", header)
    assert re.search(r"arg_extra_count\(\) const {\s+return 6;", header)
    assert "result_extra_sum_data()" in header


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ([], 2, "name a model"),
        (FILES[:2], 2, "give --cpp_class"),
        ([*FILES, "--graph=gone.pb"], 2, "gone.pb does not exist"),
        ([*FILES, "--out_header=config.pbtxt"], 2, "is in use already"),
        ([*FILES, "--out_function_object=graph.pbtxt/x.o"], 2, "cannot write the outputs"),
        ([*FILES, "--debug_info=x"], 2, "has no --debug_info"),
        ([*FILES, "--graph=config.pbtxt"], 2, "is no GraphDef"),
        ([*FILES, "--config=wrong.pbtxt"], 1, "nowhere"),
        ([*FILES, "--target_cpu=pentium9"], 1, "Check --target_cpu"),
        ([*SAVED, "--saved_model=model.keras"], 2, "model.export"),
        ([*SAVED, "--saved_model=."], 2, "has no saved_model.pb"),
        ([*SAVED, "--signature=other"], 2, "For --signature: serving_default"),
        ([*SAVED, "--batch_size=2"], 2, "Give --input_shape token_ids="),
        ([*SAVED, "--input_shape=token_ids=2,5"], 2, "Give --batch_size"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_lost(
    tfcompile, tmp_path, arguments, status, expected
):
    (tmp_path / "out.h").write_text("an earlier result")
    assert expected in tfcompile(*arguments, status=status).stderr
    assert (tmp_path / "out.h").read_text() == "an earlier result"
    assert not (tmp_path / "out_model.o").exists()


@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_the_f32_kernels_match_plain_loops_at_each_vector_width(make_environment, tmp_path, lanes):
    tools = make_environment(*bazel_tools()[1:])
    sources = [
        RECIPE / "runtime/f32_kernels.cc",
        ROOT / "tests/integration/programs/f32_kernels_test.cc",
    ]
    flags = [
        "-std=c++17",
        "-O2",
        "-w",
        "-pthread",
        f"-DXLA_AOT_LANES={lanes}",
        f"-I{RECIPE}/runtime",
    ]
    run(tools / "bin/x86_64-conda-linux-gnu-clang++", *flags, *sources, "-o", tmp_path / "test")
    assert run(tmp_path / "test").stdout == "400 of 400\n"


@pytest.fixture(scope="module")
def every_flavor(channel):
    tensorsmith("build", "tfcompile", "--flavor", "cpu,avx2,avx512", "--channel", channel)
    return channel


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flavor", "fma", "wide"),
    [("cpu", False, False), ("avx2", True, False), ("avx512", True, True)],
)
def test_each_flavor_has_its_instructions_and_needs_no_python(
    every_flavor, make_environment, flavor, fma, wide
):
    prefix = make_environment(f"xla-aot-runtime * {flavor}_*", channels=[every_flavor])
    assert not (prefix / "bin/python").exists()
    code = run("objdump", "-d", "--no-show-raw-insn", prefix / "lib/libxla_aot_runtime.so").stdout
    assert ("vfmadd" in code, "%ymm" in code, "%zmm" in code) == (fma, fma, wide)
    loaded = run("ldd", prefix / "lib/libxla_aot_runtime.so").stdout
    assert "libabsl_status" in loaded
    assert "libtensorflow_framework" not in loaded  # upstream compiles that one for AVX


@pytest.mark.slow
def test_a_build_says_so_if_this_cpu_could_not_run_its_test(every_flavor):
    logs = (cache_dir() / "logs").glob("tfcompile-*-avx512-*.log")
    log = max(logs, key=lambda path: path.stat().st_mtime).read_text()
    has_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
    assert ("their run was skipped" in log) != has_avx512


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cpu", "flavor"),
    [
        *[(cpu, "cpu") for cpu in ("x86_64", "x86_64_v2", "ivybridge")],
        *[(cpu, "avx2") for cpu in ("x86_64_v3", "skylake", "zen3")],
        *[(cpu, "avx512") for cpu in ("x86_64_v4", "icelake", "zen5")],
    ],
)
def test_the_solver_takes_the_fastest_flavor_that_can_run(every_flavor, installer, cpu, flavor):
    env = {"CONDA_OVERRIDE_ARCHSPEC": cpu}
    for spec in ("xla-aot-runtime", "tfcompile"):
        runtime = installer.solve(every_flavor, spec, env=env)["xla-aot-runtime"]
        assert (runtime.get("build_string") or runtime["build"]).startswith(f"{flavor}_")
    if flavor != "avx512":
        assert installer.solve(every_flavor, "xla-aot-runtime=*=avx512_*", env=env) is None
