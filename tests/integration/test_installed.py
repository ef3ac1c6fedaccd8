"""The tool outside its checkout, and on the newest conda-build."""

import os
import shutil
import sys
import zipfile

import pytest

from sharing_support import built, make_tongs
from standin_support import make_tensorrt
from support import ROOT, edit, run, tensorsmith

LATEST = {"TENSORSMITH_TOOLCHAIN": "latest"}
slow = pytest.mark.slow


def packages(command, cwd):
    """The packages that the default `build` would make, with their digests."""
    table = run(*command, "build", "--dry-run", "--channel", cwd / "none", cwd=cwd).stdout
    names = [row.split()[-1] for row in table.splitlines() if " to build " in row]
    assert len(names) == 4
    return names


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
    for name in filter(None, listed.split("\0")):
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (["init"], ["add", "--all"], [*author, "commit", "--message", "All"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_s_recipes_have_the_checkout_s_digests(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    start = "import sys; sys.path.insert(0, sys.argv.pop(1)); import tensorsmith.__main__"
    installed = (sys.executable, "-I", "-c", start, tmp_path / "site")
    assert packages(installed, tmp_path) == packages([ROOT / "tensorsmith"], tmp_path)
    assert "tensorsmith init" in run(*installed, "bump", "2.20.0", cwd=tmp_path, status=2).stderr


@slow
@pytest.mark.parametrize(("source", "name"), [("wheel", "our lab"), ("repository", "lab")])
def test_installed_with_pip_it_builds_in_an_empty_folder(
    request, make_environment, tmp_path, source, name
):
    source = request.getfixturevalue(source)
    venv, folder = tmp_path / f"{name} venv", tmp_path / name
    folder.mkdir()
    run(sys.executable, "-m", "venv", venv)
    spec = source if source.is_file() else f"git+{source.as_uri()}"
    run(venv / "bin/python", "-m", "pip", "install", spec)
    # Modes would not stop root, so the installation is mounted read-only.
    bwrap = make_environment("bubblewrap") / "bin/bwrap"
    tool = (bwrap, "--dev-bind", "/", "/", "--ro-bind", venv, venv, venv / "bin/tensorsmith")

    assert packages(tool, folder) == packages([ROOT / "tensorsmith"], folder)
    archive = make_tensorrt(tmp_path / "nvidia", "10.3.0")  # which needs no cuDNN
    run(*tool, "build", "tensorrt", "--archive", archive, cwd=folder)
    assert [path.name for path in folder.iterdir()] == ["channel"]
    again = tensorsmith("build", "tensorrt", "--archive", archive, "--channel", folder / "channel")
    assert "up to date" in again.stdout

    run(*tool, "init", ".", cwd=folder)
    before = packages(tool, folder)
    assert before == packages([ROOT / "tensorsmith"], tmp_path)
    edit(folder / "recipes/_shared/wheel.sh", "installing", "unpacking")
    (unchanged,) = set(packages(tool, folder)) & set(before)
    assert unchanged.startswith("tensorsmith-")


@slow
def test_the_newest_conda_build_makes_the_same_names(tmp_path):
    project = make_tongs(tmp_path / "our lab")
    version = tensorsmith("run", "conda", "mambabuild", "--version", env=LATEST).stdout
    assert int(version.split()[-1].split(".")[0]) >= 26
    tensorsmith("build", cwd=project, env=LATEST)
    assert built(project / "channel") == ["libtongs", "tongs"]
    assert "up to date" in tensorsmith("build", cwd=project).stdout


@slow
def test_the_newest_conda_build_refuses_an_impossible_variant():
    command = ("conda", "mambabuild", "recipes/tensorflow", "--variants", "{flavor: avx2}")
    result = tensorsmith("run", *command, env=LATEST, status=1)
    assert "these flavors need a source build" in result.stderr


@slow
def test_pip_gives_the_plugin_to_a_user_s_own_conda(make_environment, repository):
    own = make_environment("conda-build >=26", "python 3.12.*", "pip")
    conda = (own / "bin/python", "-m", "conda", "mambabuild", "--version")
    env = {"PATH": os.defpath, "CONDA_REPORT_ERRORS": "false"}
    assert run(*conda, env=env, status=None).returncode
    url = f"git+{repository.as_uri()}#subdirectory=tools/tensorsmith/toolchain/mambabuild"
    run(own / "bin/python", "-m", "pip", "install", url)
    assert run(*conda, env=env).stdout.startswith("conda-build ")
