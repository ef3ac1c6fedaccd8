"""The causes that tests/integration/test_build.py does not provoke for real."""

import pytest

from tensorsmith.build.failure import failure_in

REMOTE_FAULT = """==> building with Bazel
ERROR: /src/BUILD:2:10: Compiling hi.cc failed: (Exit 34): UNAVAILABLE: io exception
ERROR: Build did NOT complete successfully
"""
FAILED_TEST = """===== testing package: hi-1-0 =====
hi: wrong greeting
WARNING: Tests failed for hi-1-0.conda
"""


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("cp: error writing 'a': No space left on device\n", "the disk is full: cp: error writing"),
        (REMOTE_FAULT + "hi.cc:1:2: error: oops\n", "the code does not compile: hi.cc:1:2"),
        (REMOTE_FAULT, "Bazel failed: /src/BUILD:2:10: Compiling hi.cc failed"),
        (REMOTE_FAULT + FAILED_TEST, "a test failed:"),
        ("one\n\ntwo\n", "its last words were:\n  one\n  two"),
    ],
    ids=["disk", "compiler", "bazel", "after a fault that was got over", "unknown"],
)
def test_the_cause_is_named(log, cause):
    assert failure_in(log.splitlines()).cause.startswith(cause)
