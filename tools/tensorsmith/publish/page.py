"""The page at the top of a published channel. It is made from the index alone."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2
from rich.filesize import decimal

from tensorsmith.channel.records import Record, name_in
from tensorsmith.publish.contents import bom_path

SIGNATURE = '<meta name="generator" content="tensorsmith">'
# Flavor, origin and Python, as recipes/_shared/this.j2 joins them.
BUILD_STRING = re.compile(r"(?P<start>(?:(?P<flavor>\w+?)_)?(?P<origin>wheel|source))_.*")
PYTHON = re.compile(r"(?:^|_)py(\d)(\d+)_")
LINE = re.compile(r"(?:tensorflow|tensorflow-abi|libtensorflow) =*(\d+\.\d+\.\d+)")


@dataclass(frozen=True)
class Row:
    """Builds that differ only in Python and revision."""

    line: str
    name: str
    version: str
    flavor: str
    origin: str
    specs: tuple[str, ...]


def render_page(records: Sequence[Record], paths: Collection[str]) -> str:
    """`paths` are those of all the files there, among them the bills and the wheels."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"size": decimal, "words": shlex.join}
    return environment.from_string((files(__package__) / "page.html.j2").read_text("utf-8")).render(
        signature=SIGNATURE,
        matrix=_matrix(records),
        records=sorted(records, key=lambda record: _natural(record.file_name)),
        boms={record: bom_path(record) for record in records if bom_path(record) in paths},
        wheels=sorted(path for path in paths if path.startswith("wheels/")),
    )


def _matrix(records: Sequence[Record]) -> list[tuple[Row, list[str]]]:
    """The packages that people ask for, which are those that no other needs, with their Pythons."""
    needed = {name_in(spec) for record in records for spec in record.depends}
    pythons: dict[Row, set[str]] = {}
    for record in records:
        if record.name not in needed:
            pythons.setdefault(_row(record), set()).update(
                map(".".join, PYTHON.findall(record.build))
            )
    rows = sorted(pythons, key=lambda row: (_natural(row.name), row.flavor, row.origin, row.specs))
    rows.sort(key=lambda row: not row.flavor)  # TensorFlow before its extensions
    rows.sort(key=lambda row: _natural(row.line), reverse=True)
    return [(row, sorted(pythons[row], key=_natural)) for row in rows]


def _row(record: Record) -> Row:
    line = next((match[1] for spec in record.depends if (match := LINE.match(spec))), "")
    spec, flavor, origin = f"{record.name}={record.version}", "", ""
    if build := BUILD_STRING.fullmatch(record.build):
        spec += f"={build['start']}_*"
        flavor, origin = (build["flavor"] or "").replace("_", "-"), build["origin"]
    # An extension's version need not tell the line.
    needs_line = line and not flavor and "tensorflow" in map(name_in, record.depends)
    specs = (f"tensorflow={line}", spec) if needs_line else (spec,)
    return Row(line, record.name, record.version, flavor, origin, specs)


def _natural(text: str) -> list[tuple[str, int]]:
    """Sorts 3.9 before 3.10."""
    return [(word, int(number or 0)) for word, number in re.findall(r"(\D*)(\d{0,18})", text)]
