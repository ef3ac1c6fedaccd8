"""`build` gives each line and Python the devices that the channel has."""

import pytest

from package_support import make_package
from support import tensorsmith

CPU, CUDA = "cpu_wheel_clang18_py311_haa_0", "cuda_wheel_clang18_py311_haa_2000"


def dry_run(channel, held, words):
    """The builds of TensorFlow that would be made, and the notes."""
    for version, build in held:
        make_package(channel, "tensorflow-base", version=version, build=build)
    result = tensorsmith("build", *words.split(), "--dry-run", "--channel", channel)
    rows = (row.split()[0] for row in result.stdout.splitlines())
    return {row[11:] for row in rows if row.startswith("tensorflow-2")}, result.stderr


@pytest.mark.parametrize(
    ("held", "words", "expected"),
    [
        ([CPU, CUDA], "zentf --tf 2.21", {"2.21.0-cpu-py311-wheel", "2.21.0-cuda-py311-wheel"}),
        ([CUDA], "tensorflow --python 3.12", {"2.20.0-cpu-py312-wheel", "2.20.0-cuda-py312-wheel"}),
        ([CPU, CUDA], "tensorflow", {"2.20.0-cpu-py311-wheel"}),
        ([CPU], "tensorflow --tf 2.21", {"2.21.0-cpu-py311-wheel"}),
        ([CUDA], "tensorflow --tf 2.14", {"2.14.0-cpu-py311-wheel"}),
    ],
    ids=["line", "Python", "even already", "no GPU", "no such build"],
)
def test_a_new_line_or_python_gets_the_channels_devices(tmp_path, held, words, expected):
    builds, notes = dry_run(tmp_path, [("2.20.0", build) for build in held], words)
    assert builds == expected
    assert ("Adding tensorflow-" in notes) == (len(expected) == 2)
    assert "warning" not in notes


@pytest.mark.parametrize(
    ("held", "words", "expected"),
    [
        (("2.20.0", CUDA), "--tf 2.21 --flavor cpu", "2.21.0-cpu-py311-wheel"),
        (("2.21.0", CPU), "--flavor cuda", "2.20.0-cuda-py311-wheel"),
    ],
)
def test_named_flavors_are_all_that_is_built_and_a_gap_is_told(tmp_path, held, words, expected):
    builds, notes = dry_run(tmp_path, [held], f"tensorflow {words}")
    assert builds == {expected}
    assert "build tensorflow --tf 2.21.0 --python 3.11 --flavor cuda" in notes
