import pytest

from support import ROOT, copy_project
from tensorsmith.matrix.load import load_matrix


@pytest.fixture(scope="session")
def matrix():
    return load_matrix(ROOT / "matrix.yaml")


@pytest.fixture
def root(tmp_path):
    return copy_project(tmp_path)
