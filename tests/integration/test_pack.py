"""`pack` on tiny packages, with the real solvers and conda-pack."""

import json
import os
import shlex
import subprocess
import tarfile
import time

import pytest

from pack_support import CPUS, NEW, OLD, add_avx2, listed, make_world
from package_support import edit_index, make_package
from sharing_support import PASSWORD, TOKEN, USER, private_server
from support import ROOT, needs_no_network, run, snapshot, tensorsmith

BASE = f"tensorflow-base-2.20.0-{NEW}.conda"
FORMS = ["pack", "pack.tar.gz"]


@pytest.fixture
def world(tmp_path):
    return make_world(tmp_path)


def commands_in(printed):
    return [line.strip() for line in printed.splitlines() if line.startswith("  ")]


def leftovers(folder):
    return sorted(path.name for path in folder.iterdir() if path.name not in ("lab", "forge"))


@needs_no_network
def test_a_channel_installs_elsewhere_as_it_says_with_no_network(world, micromamba, tmp_path):
    (command,) = commands_in(world.run("pack", "tensorflow", "ipy.lab", "numpy<2").stdout)
    (cluster := tmp_path / "cluster").mkdir()
    pack = (tmp_path / "pack").rename(cluster / "pack")
    for source in (world.lab, world.forge):
        source.rename(source.with_suffix(".gone"))
    assert sorted(name.rsplit("-", 2)[0] for name in listed(pack)) == [
        *("ipy.lab", "numpy", "pip", "python"),
        *("tensorflow-abi", "tensorflow-base", "tensorflow-cpu"),
    ]
    assert command in (pack / "PACK.txt").read_text()
    run("sha256sum", "--check", "SHA256SUMS", cwd=pack)

    installer = (micromamba.prefix / "bin/micromamba", "--no-rc", "--root-prefix", cluster)
    run("unshare", "-rn", *installer, *shlex.split(command)[1:], "--yes", cwd=cluster)
    (prefix,) = (cluster / "envs").iterdir()
    assert run(prefix / "bin/train").stdout == f"2 in {prefix}\n"
    assert (prefix / "share/numpy").read_text() == "1.26.4"


@needs_no_network
def test_an_archive_works_elsewhere_as_it_says_with_no_conda(world, tmp_path):
    name = "our $lab's.tar.gz"
    printed = world.run("pack", "tensorflow", "ipy.lab", "-o", f"a folder/{name}").stdout
    (cluster := tmp_path / "cluster").mkdir()
    archive = (tmp_path / "a folder" / name).rename(cluster / name)
    assert list((tmp_path / "a folder").iterdir()) == []
    (plain := tmp_path / "plain").touch()
    assert archive.stat().st_mode == plain.stat().st_mode
    script = "\n".join([*commands_in(printed), "train"])
    result = run("unshare", "-rn", "bash", "-ec", script, cwd=cluster, env={"PATH": os.defpath})
    assert result.stdout == f"2 in {cluster}/tensorflow-2.20.0-cpu\n"


def test_corrections_are_kept_and_audit_and_publish_accept_it(world, tmp_path):
    narrowed = ["python 3.11.*", "numpy <2"]
    edit_index(world.lab, "linux-64", {BASE: {"depends": narrowed, "constrains": ["scipy <2"]}})
    (world.lab / "linux-64" / BASE).with_suffix(".cdx.json").write_text("{}")
    world.run("pack", "tensorflow", "ipy.lab")
    world.run("publish", tmp_path / "site", channel=tmp_path / "pack")
    for channel in (tmp_path / "pack", tmp_path / "site"):
        records = listed(channel)
        assert set(narrowed) <= set(records[BASE]["depends"])  # publish adds matrix.yaml's bound
        assert records[BASE]["constrains"] == ["scipy <2"]
        assert records["ipy.lab-1.0-0.conda"]["depends"] == ["numpy >=1.26"]
        assert "numpy-1.26.4-0.conda" in records
        assert (channel / "linux-64" / BASE).with_suffix(".cdx.json").exists()
    (tmp_path / "pack/linux-64" / BASE).with_suffix(".cdx.json").unlink()
    (world.lab / "linux-64" / BASE).with_suffix(".cdx.json").unlink()
    world.run("pack", "tensorflow", "ipy.lab", "-o", "plain")
    world.run("audit", tmp_path / "plain")


@pytest.mark.parametrize("by", ["command", "hand"])
def test_a_withdrawn_package_is_not_taken(world, tmp_path, by):
    if by == "command":
        tensorsmith("withdraw", f"*{NEW}", "--from", world.lab)
    else:  # and with its record left where it was
        index = world.lab / "linux-64/repodata.json"
        index.write_text(json.dumps(json.loads(index.read_text()) | {"removed": [BASE]}))
    files = world.run("pack", "tensorflow", "--dry-run").stdout
    assert f"tensorflow-base-2.20.0-{OLD}" in files and NEW not in files


def test_nor_is_it_taken_from_conda_forge(world):
    make_package(world.lab, "numpy", {"share/numpy": "2.1.0"}, version="2.1.0")
    tensorsmith("withdraw", "numpy", "--from", world.lab)
    assert "numpy-2.1.0-0.conda is withdrawn" in world.run("pack", status=1).stderr


def test_it_is_for_the_machine_that_is_named_and_not_this_one(world, tmp_path):
    add_avx2(world.lab)
    make_package(world.forge, "numpy", version="2.2.0", depends=["__glibc >=2.34"])
    usual = world.run("pack", "tensorflow", "--dry-run").stdout
    assert BASE in usual and "numpy-2.1.0" in usual and "avx2" not in usual
    assert "numpy-2.2.0" in world.run("pack", "tensorflow", "--glibc", "2.34", "--dry-run").stdout
    assert leftovers(tmp_path) == []


def test_a_channel_for_avx2_installs_on_each_cpu_that_has_it(world, micromamba, tmp_path):
    add_avx2(world.lab)
    (command,) = commands_in(world.run("pack", "tensorflow", "--flavor", "avx2").stdout)
    for cpu in (*CPUS, "sandybridge"):
        result = micromamba.run(
            *(*shlex.split(command)[1:], "--dry-run"),
            cwd=tmp_path,
            env={"CONDA_OVERRIDE_ARCHSPEC": cpu},
            status=0 if cpu in CPUS else 1,
        )
        assert "avx2_source" in result.stdout + result.stderr


@pytest.mark.parametrize("form", FORMS)
def test_what_is_not_for_redistribution_is_packed_only_when_asked(world, tmp_path, form):
    about = {"about.json": json.dumps({"extra": {"redistributable": False}})}
    make_package(world.lab, "numpy", {"share/numpy": "licensed"}, info=about)
    for options in (["--dry-run"], []):
        refusal = world.run("pack", "-o", form, *options, status=2).stderr
        assert "numpy-1.0-0: it is not for redistribution" in refusal
    assert leftovers(tmp_path) == []
    world.run("pack", "-o", form, "--include-restricted")
    assert leftovers(tmp_path) == [form]


def test_a_package_with_a_secret_is_not_packed(world, tmp_path):
    url = f"https://{USER}:{PASSWORD}@conda.lab.internal/lab"
    make_package(world.lab, "numpy", {"etc/numpy.conf": f"index = {url}\n"})
    refusal = world.run("pack", status=1).stderr
    assert "secret" in refusal and PASSWORD not in refusal
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("form", FORMS)
def test_private_channels_are_read_and_no_password_is_written(world, tmp_path, form):
    with private_server(tmp_path) as server:
        lab, forge = f"http://{USER}:{PASSWORD}@{server}/lab", f"http://{server}/t/{TOKEN}/forge"
        result = world.run("pack", "-o", form, channel=lab, forge=forge)
        wrong = world.run("pack", "-o", "other", channel=lab.replace("@", "x@"), status=1)
    assert "401" in wrong.stderr
    if form == "pack":
        texts = list(snapshot(tmp_path / form).values())
    else:
        with tarfile.open(tmp_path / form) as archive:
            files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
        record = json.loads(files[f"conda-meta/{BASE.removesuffix('.conda')}.json"])
        assert record["url"] == f"http://{server}/lab/linux-64/{BASE}"
        texts = list(files.values())
    said = b"".join([*texts, (result.stdout + result.stderr + wrong.stderr).encode()])
    assert PASSWORD.encode() not in said and TOKEN.encode() not in said


@pytest.mark.parametrize("harm", ["missing", "replaced", "cut short"])
def test_a_file_that_is_not_as_listed_leaves_no_pack(world, tmp_path, harm):
    file = world.forge / "linux-64/numpy-2.1.0-0.conda"
    data = {"replaced": file.with_name("numpy-1.26.4-0.conda").read_bytes(), "cut short": b"PK"}
    file.write_bytes(data[harm]) if harm in data else file.unlink()
    assert f"conda-forge lists linux-64/{file.name}, but" in world.run("pack", status=1).stderr
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("form", FORMS)
def test_a_kill_leaves_no_pack_and_the_next_run_clears_up(world, tmp_path, form):
    make_package(world.forge, "numpy", {"share/numpy": os.urandom(40 << 20)}, version="2.2.0")
    with subprocess.Popen(
        [ROOT / "tensorsmith", "pack", "--channel", world.lab, "-o", tmp_path / form],
        env=os.environ | {"TENSORSMITH_CONDA_FORGE": world.forge.as_uri()},
    ) as child:
        while not list(tmp_path.glob(".*.partial/*/*/linux-64/tensorflow-base-*")):
            assert child.poll() is None
            time.sleep(0.002)
        child.kill()
    assert leftovers(tmp_path) == [f".{form}.partial"]
    world.run("pack", "-o", form)
    assert leftovers(tmp_path) == [form]


@pytest.mark.parametrize(
    ("output", "cause"),
    [("lab", "exists"), ("pack.zip", "not write a .zip"), ("s3://team/pack", "on this machine")],
)
def test_an_output_that_is_taken_or_of_another_kind_is_refused(world, tmp_path, output, cause):
    before = snapshot(tmp_path)
    assert cause in world.run("pack", "-o", output, status=2).stderr
    assert snapshot(tmp_path) == before
