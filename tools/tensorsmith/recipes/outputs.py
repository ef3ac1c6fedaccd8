"""Names the packages that a build will make, in milliseconds and without conda-build.

The recipe's own Jinja works out the digest, so the tool and conda-build cannot disagree on it.
"""

import os
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from tensorsmith.errors import Refused
from tensorsmith.matrix.model import Build


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build_string: str

    def __str__(self) -> str:
        return f"{self.name}-{self.version}-{self.build_string}"

    @property
    def spec(self) -> str:
        return f"{self.name} =={self.version} {self.build_string}"


class _LeftToCondaBuild(jinja2.ChainableUndefined):
    """Stands for conda-build's functions, such as compiler(), which name no package."""

    def __call__(self, *args: object, **kwargs: object) -> str:  # type: ignore[override]
        return "unknown"


def outputs(recipe_dir: Path, build: Build, revision: int) -> list[Package]:
    """The packages of a build. The first stands for the build: its string is this.string."""
    meta = _render(recipe_dir, build.variant | {"revision": str(revision)})
    try:
        top = meta["package"]
        return [
            Package(output["name"], output.get("version", top["version"]), output["build"]["string"])
            for output in meta.get("outputs") or [top | {"build": meta["build"]}]
        ]
    except (KeyError, TypeError):
        raise Refused(
            f"{recipe_dir / 'meta.yaml'} does not identify each of its packages",
            "Give each a name, a version, and a build string that holds this.digest.",
        ) from None


def _render(recipe_dir: Path, variant: dict[str, str]) -> Any:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(recipe_dir, encoding="utf-8-sig"),
        undefined=_LeftToCondaBuild,
    )
    templates.globals |= variant | {
        "os": os,
        "environ": {"RECIPE_DIR": str(recipe_dir)},
        "load_file_data": lambda name, **_: YAML(typ="safe").load(recipe_dir / name),
    }
    yaml = YAML(typ="base")
    yaml.allow_duplicate_keys = True  # selectors, which are comments here, choose between them
    try:
        return yaml.load(templates.get_template("meta.yaml").render())
    except (jinja2.TemplateError, YAMLError, UnicodeError, OSError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{f.filename}, line {f.lineno}" for f in frames if not f.filename.endswith(".py")]
        raise Refused(
            f"{places[-1] if places else recipe_dir / 'meta.yaml'}: {error}",
            "Correct the recipe.",
        ) from None
