"""The record of a replaced package takes on the ranking and the constraints of its successor."""

import json

import pytest

from package_support import edit_index, make_package
from tensorsmith.audit.auditor import audit_channel
from tensorsmith.channel.folder import Channel
from tensorsmith.publish.commands import publish

OLD = "a-1.0-cpu_h000000000a_0.conda"
OTHERS = (
    {"build": "avx2_h000000000a_0"},
    {"build": "cpu_h000000000a_1000"},
    {"build": "cpu_h000000000a_0", "version": "2"},
)
CORRECTED = (["x <2", "y <0a0"], "late")


def ranking(channel):
    records = json.loads((channel / "linux-64/repodata.json").read_text())["packages.conda"]
    return {name: (r.get("constrains"), r.get("track_features")) for name, r in records.items()}


def successor(channel):
    constrains = ["x <2", "y <0a0", "part 1.0 *_h000000001b_*"]
    return make_package(
        channel, "a", build="cpu_h000000001b_1", constrains=constrains, track_features="late"
    )


@pytest.fixture
def lab(tmp_path):
    for fields in ({"build": "cpu_h000000000a_0"}, *OTHERS):
        make_package(tmp_path / "lab", "a", constrains=["x <2"], **fields)
    return tmp_path / "lab"


def test_a_build_corrects_only_what_it_replaces_and_no_file(lab, tmp_path):
    before, data = ranking(lab), (lab / "linux-64" / OLD).read_bytes()
    Channel(lab).add([successor(tmp_path / "new")])
    assert ranking(lab).items() > (before | {OLD: CORRECTED}).items()
    assert (lab / "linux-64" / OLD).read_bytes() == data
    assert audit_channel(lab).findings == []


@pytest.mark.parametrize("is_lost", [False, True], ids=["cut short", "index lost"])
def test_the_next_build_makes_a_correction_that_is_missing(lab, is_lost):
    successor(lab)
    if is_lost:
        (lab / "linux-64/repodata.json").unlink()
    Channel(lab).repair_index()
    assert ranking(lab)[OLD] == CORRECTED


def test_publish_corrects_a_package_that_only_the_destination_has(lab, tmp_path):
    site = tmp_path / "site"
    publish(str(site), lab)
    successor(tmp_path / "new")
    publish(str(site), tmp_path / "new")
    assert ranking(site)[OLD] == CORRECTED
    publish(str(site), lab)
    assert ranking(site)[OLD] == CORRECTED


def test_audit_finds_a_constraint_that_the_index_has_lost(lab):
    edit_index(lab, "linux-64", {OLD: {"constrains": []}})
    (finding,) = audit_channel(lab).findings
    assert "differ on its constrains" in finding.detail
