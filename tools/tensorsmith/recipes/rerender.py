"""Writes what matrix.yaml says into files that conda-build reads, so that recipes stand alone."""

import hashlib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from tensorsmith.atomic import write_whole
from tensorsmith.errors import Refused
from tensorsmith.matrix.document import Node, read_document
from tensorsmith.matrix.forms import NAME
from tensorsmith.matrix.model import CPU_LEVEL, ORIGINS, TENSORFLOW
from tensorsmith.matrix.selection import default_build
from tensorsmith.project import Project
from tensorsmith.recipes.pins import Patches, builds_json, cpu_names
from tensorsmith.toolchain.isolation import is_stray

HEADER = "# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.\n"
# What a digest leaves out. A build's pins sum the first up.
SUMMED_UP = ("builds.json", "conda_build_config.yaml", "patches/series.yaml")


def rerender(project: Project) -> list[Path]:
    """Brings the generated files up to date, and returns those that changed."""
    stale = stale_files(project)
    for path, text in stale.items():
        write_whole(path, text.encode())
    return list(stale)


def stale_files(project: Project) -> dict[Path, str]:
    """The generated files that differ from what is on disk, with the text that they should have."""
    return {
        path: text
        for path, text in _generated_files(project)
        if not path.exists() or path.read_text("utf-8", errors="replace") != text
    }


def _generated_files(project: Project) -> Iterator[tuple[Path, str]]:
    matrix = project.matrix
    axes = {axis: list(values) for axis, values in matrix.values.items()}
    yield (
        project.root / "conda_build_config.yaml",
        _yaml("Every axis. The file of this name in each recipe narrows it to one build.", axes),
    )
    for name in matrix.recipes:
        folder = project.recipe_dir(name)
        if not (folder / "meta.yaml").is_file():
            raise Refused(
                f"matrix.yaml lists {name}, but there is no recipes/{name}/meta.yaml",
                "Add the recipe, or take it out of matrix.yaml.",
            )
        default = {axis: [value] for axis, value in default_build(matrix, name).variant.items()}
        default["revision"] = ["0"]
        if name == CPU_LEVEL:
            default["cpu_name"] = list(cpu_names(matrix))  # one small package for each
        if name == TENSORFLOW:
            default["nvidia_driver"] = ["required", "optional"]  # see its meta.yaml
        yield (
            folder / "conda_build_config.yaml",
            _yaml("The default build. Choose another with --variants.", default),
        )
        pins = builds_json(matrix, name, _patches(project, name), _inputs(folder))
        yield folder / "builds.json", pins


def _inputs(folder: Path) -> dict[str, str]:
    """The files that a digest covers. One that this.j2 cannot read as text has its SHA-256."""
    files = {}
    for parent, _, names in os.walk(folder, followlinks=True):
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(folder).as_posix()
            if not (name in SUMMED_UP or is_stray(name)):
                data = path.read_bytes()
                is_plain = data == data.decode(errors="replace").encode() and b"\r" not in data
                files[name] = "" if is_plain else hashlib.sha256(data).hexdigest()
    return dict(sorted(files.items()))


def _patches(project: Project, name: str) -> Patches:
    """A recipe's patch list: patches/series.yaml, by origin and then by line."""
    folder = project.recipe_dir(name) / "patches"
    series = folder / "series.yaml"
    if not series.exists():
        return {}
    top = read_document(series, str(series.relative_to(project.root)))
    recipe = project.matrix.recipes[name]
    keys = project.matrix.lines if "tf" in recipe.axes else recipe.releases
    return {
        (origin.choice("origin", ORIGINS), line.choice("line", keys)): [
            _patch(item, folder) for item in items.items()
        ]
        for origin, lines in top.pairs()
        for line, items in lines.pairs()
    }


def _patch(node: Node, folder: Path) -> str:
    node.matching(*NAME)
    if not (folder / node.text()).is_file():
        raise node.mistake(f"there is no patch {node.text()}", f"Put it in {folder}.")
    return node.text()


def _yaml(comment: str, data: object) -> str:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 200
    text = io.StringIO()
    yaml.dump(data, text)
    return f"{HEADER}# {comment}\n{text.getvalue()}"
