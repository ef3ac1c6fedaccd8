"""A command ends with its own status, whatever rattler's threads are doing by then."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from package_support import make_channel, make_package
from support import ROOT, run, tensorsmith


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("TENSORSMITH_CONDA_FORGE", make_channel(tmp_path / "forge").as_uri())
    make_package(tmp_path / "lab", "a", {"a": "a"})
    return tmp_path / "lab"


def test_a_thread_that_is_held_up_does_not_crash_a_finished_command(lab):
    program = Path(__file__).with_name("programs") / "slow_threads.py"
    said = run(sys.executable, program, "audit", lab, env={"PYTHONPATH": ROOT / "tools"})
    assert "stalled" in said.stderr
    assert said.stdout == "No faults in 1 package.\n"


def test_output_that_cannot_be_written_is_a_failure():
    said = run("sh", "-c", '"$0" --version >/dev/full', ROOT / "tensorsmith", status=1)
    assert "the disk is full" in said.stderr


@pytest.mark.slow
def test_sixty_dry_runs_on_a_busy_machine(lab):
    def status(_):
        command = ["publish", lab.with_name("served"), "--channel", lab, "--dry-run"]
        return tensorsmith(*command, status=None).returncode

    with ThreadPoolExecutor(3 * len(os.sched_getaffinity(0))) as pool:
        assert list(pool.map(status, range(60))) == [0] * 60
