import os
import sys

import pytest

from support import ROOT

sys.path.append(str(ROOT / "recipes/_shared"))
import bazel_gpu
from bazel_resources import GIB, Resources, detect

from tensorsmith.matrix.forms import GPU_TARGETS

V2 = {"proc/self/cgroup": "0::/slurm/job/step\n"}
V1 = {"proc/self/cgroup": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n"}


@pytest.mark.parametrize(
    ("files", "cores", "gib"),
    [
        ({}, 64, 256),
        (
            V2
            | {
                "sys/fs/cgroup/slurm/job/step/cpu.max": "max 100000",
                "sys/fs/cgroup/memory.max": "max",
            },
            64,
            256,
        ),
        (V2 | {"sys/fs/cgroup/slurm/job/step/cpu.max": "250000 100000"}, 3, 256),
        (
            V2
            | {
                "sys/fs/cgroup/slurm/memory.max": str(8 * GIB),
                "sys/fs/cgroup/slurm/job/memory.max": str(16 * GIB),
            },
            64,
            8,
        ),
        (V1 | {"sys/fs/cgroup/memory/memory.limit_in_bytes": str(12 * GIB)}, 64, 12),
        (
            V1 | {"sys/fs/cgroup/memory/docker/abc/memory.limit_in_bytes": str(2**63 - 4096)},
            64,
            256,
        ),
        (
            V1
            | {
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "400000",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            4,
            256,
        ),
        (
            V1
            | {
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            64,
            256,
        ),
    ],
)
def test_the_tightest_limit_holds(tmp_path, monkeypatch, files, cores, gib):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.delenv("CPU_COUNT", raising=False)
    for name, text in {"proc/meminfo": f"MemTotal: {256 << 20} kB\n", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert detect(tmp_path) == Resources(cores, gib * GIB)


@pytest.mark.parametrize(
    ("cores", "gib", "jobs"), [(2, 24, 2), (64, 36, 10), (64, 512, 64), (8, 2, 1)]
)
def test_jobs_fit_in_memory_beside_the_server(cores, gib, jobs):
    assert Resources(cores, gib * GIB).jobs(gib_per_job=3) == jobs


@pytest.mark.parametrize(
    ("device", "archs"), [("cuda", "8.0"), ("cuda", ""), ("rocm", "gfx90a,sm_80")]
)
def test_a_mistyped_gpu_is_refused(tmp_path, device, archs):
    with pytest.raises(SystemExit, match=f"is no {device} target"):
        bazel_gpu.prepare(device, archs, tmp_path)


def test_the_recipes_and_the_tool_agree_on_what_a_gpu_is_called():
    assert {device: pattern for device, (pattern, _) in bazel_gpu.NAMES.items()} == GPU_TARGETS


def test_tensorflows_own_rules_are_told_the_gpus_and_where_rocm_is(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCM_PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="Set ROCM_PATH"):
        bazel_gpu.prepare("rocm", "gfx90a", tmp_path / "conda")
    (tmp_path / "include/hip").mkdir(parents=True)
    (tmp_path / "include/hip/hip_runtime.h").touch()
    assert bazel_gpu.prepare("rocm", "GFX90a, gfx1030", tmp_path / "conda").variables == {
        "TF_ROCM_AMDGPU_TARGETS": "gfx90a,gfx1030",
        "ROCM_PATH": str(tmp_path),
    }
