"""Trials, with the recipe's real script and real Bazel, over a stand-in of 200 files."""

import re
import shutil
import zipfile
from pathlib import Path

import pytest

from standin_support import Stage, make_standin
from support import in_its_shell, tensorsmith
from tensorsmith.matrix.model import Build
from trial_support import FAULTS, Recipe, actions_run, append, make_large_standin, plant

FILES = 200
STOPPED = 75
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    recipes = {}

    def get(line, flavor="avx2"):
        build = Build("tensorflow", line, flavor, "3.11", "source")
        if build not in recipes:
            recipes[build] = Recipe(tmp_path_factory.mktemp("recipe"), build).install()
        recipes[build].forget()
        return recipes[build]

    yield get
    for recipe in recipes.values():
        recipe.forget()


def chosen_in(log):
    return re.findall(r"(?m)^Chosen: (\S+)", log)


@pytest.mark.parametrize("line", ["2.21.0", pytest.param("2.16.2", marks=slow)])
def test_a_trial_compiles_a_file_of_each_kind_and_the_build_goes_on_from_it(
    installed, tmp_path, line
):
    recipe, tree = installed(line), make_large_standin(tmp_path / "tree", line, FILES)
    trial = recipe.run(tree, STOPPED, trial_only=1)
    chosen = chosen_in(trial)
    assert {
        *(f"external/{name}/avx512.c" for name in ("zlib", "curl", "grpc", "xnnpack")),
        "many/core/kernels/matmul_op_real.cc",
        "bazel-out/k8-opt/bin/tensorflow/generated.cc",
        "many/compiler/part_10.cc",  # a tool's
    } < set(chosen)
    # These wait for a header that takes 60 files to generate, or are not part of the build.
    assert not {"many/core/a_first.cc", "many/after_big.cc", "many/unused.cc"} & set(chosen)
    assert "the trial leaves out what would wait for too much of the build: 1 more" in trial
    objects = list(recipe.folder.glob("cache/bazel/builds/*/output/execroot/*/bazel-out/**/*.o"))
    compiled, total = map(int, re.search(r"compiles (\d+) of (\d+) files", trial).groups())
    assert len(objects) == compiled < total / 10
    assert not list(recipe.folder.glob("work/source/bazel-bin/many/*.so"))

    # Only the disk cache is left, and an empty library such as a killed trial might leave.
    for file in objects:
        file.unlink()
    (recipe.folder / "work/source/bazel-bin/tensorflow/libtensorflow_cc.so.2").touch()
    rest = recipe.run(tree, 0)
    assert "warning: the" not in rest
    # Three tools, three libraries and four generated files, and the wheel where Bazel makes it.
    links = 3 + 3 + 4 + (line != "2.16.2")
    assert actions_run(trial) + actions_run(rest) == total + links
    (wheel,) = recipe.folder.glob("work/wheels/*.whl")
    assert b"generated" in zipfile.ZipFile(wheel).read("tensorflow/libtensorflow_cc.so.2")


@slow
@pytest.mark.parametrize(
    ("line", "flavor", "fault"),
    [
        *(("2.21.0", "cuda", fault) for fault in FAULTS),
        ("2.16.2", "avx2", "a link step"),
        ("2.16.2", "avx2", "the wheel script"),
    ],
)
def test_a_trial_finds_a_late_fault(installed, tmp_path, line, flavor, fault):
    tree = make_large_standin(tmp_path / "tree", line, FILES, cuda=flavor == "cuda")
    symptom = plant(tree, fault)
    log = installed(line, flavor).run(tree, 1, trial_only=1)
    assert symptom in log.rpartition("==> trial: ")[2]
    assert 0 < actions_run(log) < FILES / 8


@slow
def test_a_fault_that_only_placeholders_have_does_not_bar_the_build(installed, tmp_path):
    tree = make_large_standin(tmp_path / "tree", "2.21.0", FILES)
    append(tree / FAULTS["the wheel script"][0], 'grep -q generated "${bin}"/*/*_cc.so.2')
    log = installed("2.21.0").run(tree, 0)
    assert "warning: the wheel script failed, with placeholders" in log


@slow
@pytest.mark.parametrize("no_trial", ["", "1"])
def test_a_fault_in_the_trial_itself_does_not_bar_the_build(installed, tmp_path, no_trial):
    tree = make_standin(tmp_path / "tree", "tensorflow", "2.21.0")
    spoil = """echo 'FAULT = CHOSEN and fail()' >>shared/trial.bzl; exec "$@" """
    log = installed("2.21.0").run(tree, 0, ("bash", "-c", spoil, "-"), no_trial=no_trial)
    assert ("warning: Bazel could not build the trial's files" in log) != bool(no_trial)
    assert ("==> trial" in log) != bool(no_trial)


@slow
def test_the_tool_runs_a_trial_and_opens_a_shell_where_it_failed(tmp_path):
    stage = Stage(tmp_path)
    tree = make_large_standin(tmp_path / "tree", "2.21.0", FILES)
    file = "many/core/kernels/part_199.cc"
    (tmp_path / "fix.patch").write_text(
        f"--- a/{file}\n+++ b/{file}\n@@ -1,2 +1,3 @@\n"
        ' #include "many/small.h"\n+int broken = ;\n int part_199(void) { return 1; }\n'
    )
    command = ["build", "tensorflow", "--tf", "2.21", "--source", tree, "--no-preflight"]
    options = {"cwd": stage.root, "env": stage.env}

    # With no --trial. A patched file counts as hard.
    said = tensorsmith(*command, "--patch", tmp_path / "fix.patch", status=1, **options).stderr
    assert "failed while trial: compiling a file of each kind" in said
    assert file in said
    build = "bazel build //tensorflow/tools/pip_package:wheel && ls bazel-bin/many"
    shell = in_its_shell(said, f"sed -i /broken/d {file}\n{build}\nexit 7", stage.env)
    assert shell.returncode == 7
    assert "libmany.so" in shell.stdout.split(), shell.stderr
    assert actions_run(shell.stderr) < FILES + 10  # it kept what the trial had compiled
    kept = Path(re.search("work folder is kept: (.*)", said)[1])
    assert "broken" not in (kept / "work/source" / file).read_text()
    shutil.rmtree(kept)

    passed = tensorsmith(*command, "--trial", **options)
    assert re.search(r"tensorflow-2.21.0-cpu-py311-source +trial passed", passed.stdout)
    assert re.search(r"the trial compiles \d+ of 205 files", passed.stderr)
    assert not list(stage.root.glob("channel/*/tensorflow*.conda"))
