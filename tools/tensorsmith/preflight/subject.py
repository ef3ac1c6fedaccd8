"""The build that is being checked, and what a check says of it."""

import importlib.util
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from tensorsmith.matrix.model import Build, Matrix, Source
from tensorsmith.recipes.outputs import rendered


@dataclass(frozen=True)
class Check:
    id: str
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class Subject:
    """A source build, as its recipe sees it."""

    matrix: Matrix
    build: Build
    source: Source
    recipe_dir: Path
    options: Mapping[str, str]  # variant keys

    @cached_property
    def meta(self) -> Any:
        return rendered(self.recipe_dir, {**self.build.variant, **self.options})[0]

    def variable(self, name: str) -> str:
        """What build.sh is told."""
        pairs = (entry.partition("=") for entry in self.meta["build"]["script_env"])
        return unquote(next((value for key, _, value in pairs if key == name), ""))

    def script(self, name: str) -> Any:
        """One of the recipe's own modules, so that the check and the build cannot disagree."""
        spec = importlib.util.spec_from_file_location(
            f"recipe_{name}", (self.recipe_dir / "from_source" / f"{name}.py").resolve()
        )
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
