"""A project of recipes that conda-build gets through in seconds, and a look inside its packages."""

import shutil
import tarfile
import zipfile

import zstandard

from package_support import make_channel
from support import ROOT, edit


def make_forge(root):
    shutil.copytree(ROOT / "tests/integration/forge", root / "recipes")
    (root / "recipes/matrix.yaml").rename(root / "matrix.yaml")
    edit(root / "recipes/ingot/install.sh", "20M", "1K")
    return root


def empty_mirror(folder):
    """The recipes need nothing of conda-forge, whose index takes most of a build to load."""
    return make_channel(folder / "mirror").as_uri()


def info_of(package):
    with zipfile.ZipFile(package) as outer:
        inner = outer.open(f"info-{package.stem}.tar.zst")
        with tarfile.open(fileobj=zstandard.open(inner), mode="r|") as files:
            return {m.name: files.extractfile(m).read() for m in files if m.isfile()}
