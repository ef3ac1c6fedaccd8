"""Reads a recipe's patches/series.yaml: its patches, by origin and then by line."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from tensorsmith.matrix.document import Node, read_document
from tensorsmith.matrix.forms import NAME
from tensorsmith.matrix.model import ORIGINS


@dataclass(frozen=True)
class Patch:
    name: str
    flavors: tuple[str, ...]  # none stands for all


Patches = Mapping[tuple[str, str], list[Patch]]  # by origin and by the release's key


def read_series(recipe_dir: Path, lines: Collection[str]) -> Patches:
    series = recipe_dir / "patches/series.yaml"
    if not series.exists():
        return {}
    top = read_document(series, f"recipes/{recipe_dir.name}/patches/{series.name}")
    return {
        (origin.choice("origin", ORIGINS), line.choice("line", lines)): [
            _patch(item, series.parent) for item in items.items()
        ]
        for origin, by_line in top.pairs()
        for line, items in by_line.pairs()
    }


def patches_of(patches: Patches, origin: str, key: str, flavor: str | None) -> list[str]:
    listed = patches.get((origin, key), ())
    return [patch.name for patch in listed if not patch.flavors or flavor in patch.flavors]


def name_in(item: Node) -> Node:
    """An item is a file's name, or `patch` and the `flavors` that it is for."""
    return item.fields("patch", "flavors")["patch"] if item.is_mapping else item


def _patch(item: Node, folder: Path) -> Patch:
    name = name_in(item)
    if not (folder / name.verbatim(*NAME)).is_file():
        raise name.mistake(f"there is no patch {name.text()}", f"Put it in {folder}.")
    flavors = item.fields("patch", "flavors")["flavors"].items() if item.is_mapping else []
    return Patch(name.text(), tuple(flavor.matching(*NAME) for flavor in flavors))
