"""Follows each walk-through in the docs, as written."""

import re
import shlex

import pytest

from installers import Conda
from support import ROOT, tensorsmith


@pytest.mark.slow
@pytest.mark.parametrize("page", ["tfcompile.md", "custom-ops.md"])
def test_a_walk_through_prints_what_it_says(page, channel, tmp_path):
    blocks = re.findall(r"(?ms)^```(\S+)\n(.*?)^```", (ROOT / "docs" / page).read_text())
    for _, text in blocks:
        if name := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            (tmp_path / name[1]).write_text(text)
    setup, commands = (text for language, text in blocks if language == "sh")
    (expected,) = (text for language, text in blocks if language == "text")

    for arguments in re.findall(r"\./tensorsmith (.*)", setup):
        tensorsmith(*shlex.split(arguments), "--channel", channel)
    prefix = tmp_path / "env"
    Conda().create(prefix, channel, *re.search("-c conda-forge (.*)", setup)[1].split())
    result = tensorsmith("run", "conda", "run", "-p", prefix, "bash", "-ec", commands, cwd=tmp_path)
    assert result.stdout.strip().endswith(expected.strip())
