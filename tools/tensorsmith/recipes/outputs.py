"""Names the packages that a build will make, in milliseconds and without conda-build.

The recipe's own Jinja works out the digest, so the tool and conda-build cannot disagree on it.
"""

import json
import os
import re
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import jinja2
from ruamel.yaml import YAML

from tensorsmith.errors import Refused
from tensorsmith.matrix.model import Build

# How every build string ends.
DIGEST_AND_NUMBER = r"h[0-9a-f]+_(\d+)"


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
        if self._undefined_obj is not jinja2.utils.missing:  # a misspelt this.macro()
            self._fail_with_undefined_error()
        return "unknown"


class _Compiled(jinja2.BytecodeCache):
    """Compiling a template takes far longer than rendering it. Jinja checks that it is current."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def rendered(recipe_dir: Path, variant: Mapping[str, str]) -> list[Any]:
    """meta.yaml, for each value of the keys that the recipe's own configuration loops over."""
    try:
        return list(_render(recipe_dir, dict(variant)))
    except jinja2.TemplateNotFound as error:
        raise Refused(f"{recipe_dir / 'meta.yaml'}: {error}") from None
    except Exception as error:  # a template is code, and can raise anything
        frames = traceback.extract_tb(error.__traceback__)
        places = [
            f"{f.filename}, line {f.lineno}" for f in frames if not f.filename.endswith(".py")
        ]
        place = places[-1] if places else recipe_dir / "meta.yaml"
        raise Refused(f"{place}: {error}", "Correct the recipe.") from None


def outputs(
    recipe_dir: Path, build: Build, revision: int, options: Mapping[str, str] | None = None
) -> list[Package]:
    """The packages of a build. The first stands for the build: its string is this.string."""
    metas = rendered(recipe_dir, {**build.variant, **(options or {}), "revision": str(revision)})
    try:
        packages = list(dict.fromkeys(package for meta in metas for package in _packages(meta)))
    except (KeyError, TypeError):
        packages = []
    # Without the digest, a changed recipe would pass for one that is built already.
    if not packages or not all(re.search(f"{DIGEST_AND_NUMBER}$", str(p)) for p in packages):
        raise Refused(
            f"{recipe_dir / 'meta.yaml'} does not identify each of its packages",
            "Give each a name, a version, and a build string that ends as this.string does.",
        )
    return packages


def _packages(meta: Any) -> Iterator[Package]:
    top = meta["package"]
    for output in meta.get("outputs") or [top | {"build": meta["build"]}]:
        yield Package(
            output["name"], output.get("version", top["version"]), output["build"]["string"]
        )


def templates_of(recipe_dir: Path, variant: dict[str, str]) -> jinja2.Environment:
    """As much of conda-build's Jinja as the recipes use."""

    @cache
    def load(name: str, **_: object) -> Any:
        path = recipe_dir / name
        return (
            json.loads(path.read_bytes()) if path.suffix == ".json" else YAML(typ="safe").load(path)
        )

    def search(load_file: str, regex_pattern: str, **_: object) -> re.Match[str] | None:
        path = recipe_dir / load_file
        return re.search(regex_pattern, path.read_text("utf-8")) if path.is_file() else None

    templates = jinja2.Environment(
        # As in conda-build, so that this.stop() gives its bare message.
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(recipe_dir, encoding="utf-8-sig")]),
        bytecode_cache=_COMPILED,
        undefined=_LeftToCondaBuild,
    )
    environ = {"RECIPE_DIR": str(recipe_dir)}
    templates.globals |= variant | {"os": os, "environ": environ}
    templates.globals |= {"load_file_data": load, "load_file_regex": search}
    return templates


def loops_of(recipe_dir: Path) -> dict[str, list[str]]:
    """The variant keys that one build goes through several values of."""
    config = YAML(typ="safe").load(recipe_dir / "conda_build_config.yaml")
    return {key: values for key, values in config.items() if values[1:]}


def _render(recipe_dir: Path, variant: dict[str, str]) -> Iterator[Any]:
    loops = loops_of(recipe_dir)
    template = templates_of(recipe_dir, variant).get_template("meta.yaml")
    texts = (template.render(zip(loops, row, strict=True)) for row in product(*loops.values()))
    yaml = YAML(typ="base")
    yaml.allow_duplicate_keys = True  # selectors, which are comments here, choose between them
    return map(yaml.load, dict.fromkeys(texts))
