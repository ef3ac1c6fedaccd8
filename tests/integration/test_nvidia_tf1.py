"""The fix for NVIDIA's TensorFlow 1.15.5, on a small stand-in for the file that it edits."""

import pytest

from support import ROOT, edit, run, snapshot

FIX = ROOT / "contrib/nvidia-tf1/fix-tfcompile.sh"
OLD = "llvm::TargetMachine::CGFT_ObjectFile"
STAND_IN = """\
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Target/TargetMachine.h"

bool CanEmit(llvm::TargetMachine& machine, llvm::raw_pwrite_stream& out) {
  llvm::legacy::PassManager passes;
  return !machine.addPassesToEmitFile(passes, out, nullptr, llvm::TargetMachine::CGFT_ObjectFile);
}
"""


@pytest.fixture
def tree(tmp_path):
    return tmp_path / "tensorflow source"


@pytest.fixture
def source(tree):
    file = tree / "tensorflow/compiler/aot/embedded_protocol_buffers.cc"
    file.parent.mkdir(parents=True)
    file.write_text(STAND_IN)
    return file


@pytest.mark.slow
def test_the_fix_cures_the_error_with_real_llvm_headers(make_environment, tree, source):
    # The container's GCC, and the first LLVM without the old name.
    prefix = make_environment(
        "gxx_impl_linux-64 9.3.*", "sysroot_linux-64 2.17.*", "llvmdev 10.0.0.*"
    )
    flags = ["-std=c++14", "-fsyntax-only", "-isystem", prefix / "include"]
    check = [prefix / "bin/x86_64-conda-linux-gnu-g++", *flags, source]

    before = run(*check, status=1, env={"LC_ALL": "C"})
    assert "error: 'CGFT_ObjectFile' is not a member of 'llvm::TargetMachine'" in before.stderr
    run(FIX, tree)
    run(*check)


def test_only_the_name_changes_and_a_second_run_changes_nothing(tree, source):
    expected = {source: STAND_IN.replace(OLD, "llvm::CGFT_ObjectFile").encode()}
    for report in ("fixed", "already fixed"):
        assert run(FIX, tree).stdout == f"{report}: {source}\n"
        assert snapshot(tree) == expected


def test_a_file_with_neither_name_is_refused_and_left_alone(tree, source):
    edit(source, OLD, "llvm::CodeGenFileType::ObjectFile")
    before = snapshot(tree)
    assert f"{source} has neither {OLD}" in run(FIX, tree, status=1).stderr
    assert snapshot(tree) == before


def test_wrong_arguments_are_refused(tree, source):
    assert "folder that holds TensorFlow's WORKSPACE" in run(FIX, source.parent, status=1).stderr
    assert "Usage:" in run(FIX, tree, tree, status=1).stderr
    assert source.read_text() == STAND_IN
