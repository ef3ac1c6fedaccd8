"""Which files a trial chooses, in graphs too large or too odd to give to Bazel in a test."""

import sys

from support import ROOT

sys.path.append(str(ROOT / "recipes/_shared"))
from trial_graph import Node
from trial_plan import hard_files
from trial_sample import choose


class Graph(list):
    def add(self, mnemonic, output, needs=(), **fields):
        self.append(Node(list(needs), mnemonic, [output], **fields))
        return self[-1]

    def files(self, folder, count, *needs):
        names = (f"{folder}/{number}.cc" for number in range(count))
        return [self.add("CppCompile", f"{name}.o", needs, source=name) for name in names]

    def header(self, tool, files):
        return self.add("Genrule", f"{tool}.h", [self.add("CppLink", tool, files)])


def test_kinds_share_a_tool_and_none_pulls_in_over_a_tenth():
    graph = Graph()
    protos = graph.header("protoc", graph.files("external/protobuf", 500))
    tables = graph.header("tblgen", graph.files("external/llvm/tblgen", 400))
    kernels = graph.header("kernel_gen", graph.files("external/llvm/lib", 3000, tables))
    graph.files("tensorflow/core/lib", 10)
    graph.files("tensorflow/core/kernels", 5000, protos)
    graph.files("external/local_xla/xla/service", 1000, protos, tables)
    graph.files("tensorflow/generated", 90, kernels)
    sample = choose(graph, ["core/kernels/77.cc"])
    assert {file.source for file in sample.files} >= {
        "tensorflow/core/kernels/0.cc",  # not lib/0.cc, which includes less
        "tensorflow/core/kernels/77.cc",
        "external/local_xla/xla/service/0.cc",
    }
    assert [kind.name for kind in sample.left_out] == ["tensorflow/generated"]
    assert (sample.compiled, sample.total) == (904, 10_000)


def test_many_kinds_stay_within_the_share():
    graph = Graph()
    for number in range(500):
        graph.files(f"external/project_{number}", 2)
    sample = choose(graph, [])
    assert (sample.compiled, len(sample.left_out)) == (100, 400)


def test_a_whole_cmake_project_is_never_waited_for():
    graph = Graph()
    graph.files("plugin/kernels", 5, graph.add("CcCmakeMakeRule", "zendnn/include"))
    graph.files("plugin/util", 5)
    sample = choose(graph, [])
    assert [file.source for file in sample.files] == ["plugin/util/0.cc"]
    assert sample.others == []


def test_a_patched_file_counts_as_hard(tmp_path):
    patch = tmp_path / "fix.patch"
    patch.write_bytes(b"+++ b/third_party/xla/xla/a.cc\r\n+++ b/tensorflow/b.cc\t2026-01-01\n")
    assert hard_files(tmp_path / "no list", [patch]) == {"xla/a.cc", "tensorflow/b.cc"}
