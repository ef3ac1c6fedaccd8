"""Where things are: the recipe collection, and the user's cache."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from tensorsmith.errors import Refused
from tensorsmith.matrix.load import load_matrix
from tensorsmith.matrix.model import Matrix


@dataclass(frozen=True)
class Project:
    """A folder with matrix.yaml and recipes/."""

    root: Path

    @classmethod
    def find(cls) -> "Project":
        """The project around the current folder, or else the one that this tool came with."""
        here = Path.cwd()
        for root in (here, *here.parents, Path(__file__).resolve().parents[2]):
            if (root / "matrix.yaml").exists() and (root / "recipes").is_dir():
                return cls(root)
        raise Refused(
            f"there is no matrix.yaml beside a recipes folder in or above {here}",
            "Run tensorsmith from a checkout.",
        )

    @cached_property
    def matrix(self) -> Matrix:
        return load_matrix(self.root / "matrix.yaml")

    def recipe_dir(self, name: str) -> Path:
        return self.root / "recipes" / name


def cache_dir() -> Path:
    """The launcher and recipes/_shared/common.sh follow the same rule."""
    chosen = os.environ.get("TENSORSMITH_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("tensorsmith")
