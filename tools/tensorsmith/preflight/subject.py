"""The build that is being checked, and what a check says of it."""

from dataclasses import dataclass
from typing import Literal

from tensorsmith.matrix.model import Matrix, Source
from tensorsmith.recipes.view import RecipeView


@dataclass(frozen=True)
class Check:
    id: str
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class Subject(RecipeView):
    matrix: Matrix
    source: Source
