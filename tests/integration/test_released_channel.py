"""A channel and a destination that the released tensorsmith wrote, with the real conda-build."""

import shutil

import pytest

from forge_support import make_forge
from package_support import indexed
from publish_support import page_rows, solved, withdraw_by_hand
from support import ROOT, edit, run, tensorsmith

RELEASE = "db35be8"


@pytest.fixture
def released(tmp_path):
    """Its command, to be run in its own copy of the fixture recipes."""
    if run("git", "cat-file", "-e", RELEASE, status=None).returncode:
        pytest.skip("this needs the project's history")
    root = tmp_path / "released"
    run("git", "clone", "--quiet", "--shared", "--no-checkout", ROOT, root)
    run("git", "checkout", "--quiet", RELEASE, cwd=root)
    forge = tmp_path / "old"
    shutil.copytree(root / "tests/integration/forge", forge / "recipes")
    (forge / "recipes/matrix.yaml").rename(forge / "matrix.yaml")
    for recipe in forge.glob("recipes/*"):
        (recipe / "shared").mkdir()
        shutil.copy(root / "recipes/_shared/this.j2", recipe / "shared")
    edit(forge / "recipes/ingot/install.sh", "20M", "1K")
    return lambda *arguments: run(root / "tensorsmith", *arguments, cwd=forge)


@pytest.mark.slow
def test_they_open_whole_and_take_builds_that_sort_above_the_old(released, micromamba, tmp_path):
    def label_from(channel):
        options = ["--yes", "--prefix", tmp_path / "env", "--override-channels", "-c", channel]
        micromamba.run("create", *options, "ingot", env={"CONDA_PKGS_DIRS": tmp_path / "packages"})
        return (tmp_path / "env/label").read_text().strip()

    channel, site = tmp_path / "old/channel", tmp_path / "site"
    released("build", "ingot")
    edit(tmp_path / "old/recipes/ingot/install.sh", "batch 0", "batch 1")
    released("build", "ingot")
    released("publish", site)
    withdraw_by_hand(withdrawn := next(site.glob("linux-64/ingot-*_1000.conda")))
    before = {folder: indexed(folder) for folder in (channel, site)}
    files = {path: path.read_bytes() for path in site.glob("*/*.c*")}
    for folder in before:
        tensorsmith("audit", folder)

    # On a machine that has neither, it is numbered below the second of those.
    forge = make_forge(tmp_path / "new")
    edit(forge / "recipes/ingot/install.sh", "batch 0", "batch 2")
    tensorsmith("build", "ingot", cwd=forge)
    tensorsmith("publish", site, cwd=forge)
    tensorsmith("build", "ingot", "--channel", channel, cwd=forge)
    tensorsmith("publish", site, "--channel", channel, "--skip-different", cwd=forge)
    for folder, paths in before.items():
        assert paths < indexed(folder)
        assert label_from(folder) == "batch 2"
        tensorsmith("audit", folder)
    assert all(path.read_bytes() == data for path, data in files.items())
    assert [row[1] for row in page_rows(site, "withdrawn")] == [withdrawn.name]

    # A machine that has not upgraded can still publish there.
    released("publish", site, "--skip-different")
    assert f"linux-64/{withdrawn.name}" not in indexed(site)
    assert solved(site, "ingot ==1.0 *_1001")
    assert label_from(site) == "batch 2"
