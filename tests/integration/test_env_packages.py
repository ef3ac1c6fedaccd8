"""`env` with ordinary packages, and its Apptainer definition, on tiny packages."""

import re
import shutil
import ssl
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from pack_support import make_world
from package_support import make_package
from sharing_support import PASSWORD, USER, private_server
from support import needs_mounts, run

OURS = ["python=3.11", "tensorflow-cpu=2.20.0", "tensorflow-abi=2.20.0"]


@pytest.fixture
def world(tmp_path):
    return make_world(tmp_path / "our lab")


def test_each_format_has_the_ordinary_packages(world):
    make_package(world.lab, "colleague", depends=["tensorflow-base"])
    words = ("env", "Tensorflow,ipy.lab", "numpy>=1.26,<2", "colleague=1.0=0", "tensorflow-cpu")
    theirs = ["ipy.lab", "numpy>=1.26,<2", "colleague=1.0=0"]
    assert YAML().load(world.run(*words).stdout)["dependencies"] == [*OURS, *theirs]
    assert "/numpy-1.26.4-0.conda#" in world.run(*words, "--lock").stdout
    manifest = tomllib.loads(world.run(*words, "--pixi").stdout)["dependencies"]
    assert (manifest["ipy.lab"], manifest["numpy"]) == ("*", ">=1.26,<2")
    assert manifest["colleague"]["build"] == "0"


def test_with_no_recipe_it_has_the_default_line_but_not_the_tool(world):
    make_package(world.lab, "tensorsmith", noarch="generic")
    assert YAML().load(world.run("env", "ipy.lab").stdout)["dependencies"] == [*OURS, "ipy.lab"]
    assert YAML().load(world.run("env", "tensorsmith").stdout)["dependencies"] == ["tensorsmith"]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["tensorflw"], 2, "The nearest is tensorflow"),
        (["numpy>9"], 1, "numpy >9"),
        (["numpy>>"], 2, "not a conda requirement"),
        (["tensorflow-cpu=2.16"], 2, "choose with --tf"),
    ],
)
def test_a_package_that_cannot_be_had_is_named(world, words, status, said):
    assert said in world.run("env", *words, status=status).stderr


def test_a_definition_has_no_password(world):
    with private_server(world.lab.parent) as server:
        channel = f"http://{USER}:{PASSWORD}@{server}/lab"
        result = world.run("env", "--apptainer", channel=channel)
    assert f"\nhttp://{server}/lab/linux-64/tensorflow-base-" in result.stdout
    assert PASSWORD not in result.stdout + result.stderr


def test_a_path_that_apptainer_would_expand_is_refused(world):
    channel = world.lab.rename(world.lab.with_name("$(date)"))
    assert "has '$'" in world.run("env", "--apptainer", channel=channel, status=2).stderr


def make_base(folder, micromamba):
    """An image with a shell and micromamba, from this machine's files."""
    programs = [Path(shutil.which(name)) for name in ("sh", "cat", "rm")]
    for name in ("bin", "etc/ssl/certs", "opt", "tmp", "root", "proc", "sys", "dev", "var/tmp"):
        (folder / name).mkdir(parents=True)
    (folder / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (folder / "etc/group").write_text("root:x:0:\n")
    # micromamba starts only where it finds them.
    shutil.copy(ssl.get_default_verify_paths().cafile, folder / "etc/ssl/certs/ca-certificates.crt")
    for program in (*programs, micromamba.prefix / "bin/micromamba"):
        shutil.copy(program, folder / "bin")
        for library in re.findall(r"(/\S+) \(0x", run("ldd", program).stdout):
            copy = folder / library.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, copy)
    return folder


@pytest.mark.slow
@needs_mounts
def test_apptainer_builds_the_definition_and_runs_it(world, make_environment, micromamba, tmp_path):
    make_package(world.lab, "greeter", {"etc/conda/activate.d/greet.sh": "export GREETING=hello"})
    world.run("env", "greeter", "--apptainer", "-o", tmp_path / "env.def")
    tools, base = make_environment("apptainer"), make_base(tmp_path / "base", micromamba)
    env = {"PATH": f"{tools}/bin:/usr/bin:/bin", "HOME": tmp_path, "APPTAINER_CONFIGDIR": tmp_path}
    local = ("--build-arg", "BOOTSTRAP=localimage", "--build-arg", f"BASE={base}")
    apptainer = ("unshare", "-r", "apptainer")  # as it runs for a user who is not root
    run(*apptainer, "build", "--sandbox", *local, "image", "env.def", cwd=tmp_path, env=env)
    assert not (tmp_path / "image/opt/packages").exists()
    inside = (*apptainer, "run", "--userns", "image")
    assert run(*inside, "train", cwd=tmp_path, env=env).stdout == "2 in /opt/env\n"
    said = run(*inside, "sh", "-c", "echo $GREETING $PYTHONNOUSERSITE", cwd=tmp_path, env=env)
    assert said.stdout == "hello 1\n"
