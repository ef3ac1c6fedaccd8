"""Says which of a channel's packages install, as far as the channel itself decides that.

It needs no network: what the channel does not hold is taken to be on conda-forge. Only Python is
stood in for, as two packages for different Pythons do not fit together.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler

from tensorsmith.channel.records import SECTIONS, SUBDIRS, Record, name_in
from tensorsmith.channel.specs import meeting

PYTHONS = [
    Record.from_name("noarch", f"python-3.{minor}.99-0_cpython.conda") for minor in range(6, 30)
]
SOLVED_BY = ("name", "version", "build", "constrains", "track_features", "timestamp")


class Solver:
    def __init__(
        self, listed: Collection[Record], removed: Collection[Record], folder: Path
    ) -> None:
        self._folder = folder
        self._names = {record.name for record in listed}
        self._removed = {record.name: record for record in removed}
        self._formats = defaultdict(list)
        for record in [*listed, *(() if "python" in self._names else PYTHONS)]:
            self._formats[record.subdir, record.stem].append(record)
        self._installs: set[Record] = set()
        self._source = cache(self._write_source)

    def solution(self, record: Record) -> list[Record] | None:
        """The channel's packages that a solver installs with this one. None if it cannot."""
        if not self._own_depends(record):
            return self._formats[record.subdir, record.stem]
        subdirs = SUBDIRS if record.subdir == "noarch" else (record.subdir, "noarch")
        sources = list(map(self._source, subdirs))
        try:
            solved = asyncio.run(rattler.solve_with_sparse_repodata([record.spec], sources))
        except Exception:  # no solution, or a name or a spec that conda could not read either
            return None
        stems = ((r.subdir, f"{r.name.source}-{r.version}-{r.build}") for r in solved)
        return [r for stem in stems for r in self._formats[stem] if r not in PYTHONS]

    def installs(self, record: Record) -> bool:
        if record not in self._installs:
            self._installs.update(self.solution(record) or ())  # it proves all that it holds
        return record in self._installs

    def _own_depends(self, record: Record) -> list[str]:
        def is_own(name: str) -> bool:
            gone = self._removed.get(name)
            return name in self._names or bool(gone and could_only_be_here(gone, record))

        return [spec for spec in record.depends if is_own(name_in(spec)) or _is_for_python(spec)]

    def _write_source(self, subdir: str) -> rattler.SparseRepoData:
        index: dict[str, dict[str, object]] = {section: {} for section in SECTIONS.values()}
        for record, *_ in filter(None, self._formats.values()):
            if record.subdir == subdir:
                fields = {key: record.fields[key] for key in SOLVED_BY if key in record.fields}
                index[SECTIONS[record.suffix]][record.file_name] = fields | {
                    "subdir": subdir,
                    "build_number": record.build_number,
                    "depends": self._own_depends(record),
                }
        path = self._folder / f"{subdir}.json"
        path.write_text(json.dumps(index, sort_keys=True))
        return rattler.SparseRepoData(rattler.Channel(self._folder.as_uri()), subdir, path)


@contextmanager
def solver_for(listed: Collection[Record], removed: Collection[Record]) -> Iterator[Solver]:
    with TemporaryDirectory() as folder:
        yield Solver(listed, removed, Path(folder))


def not_installable(
    records: Iterable[Record], listed: Collection[Record], removed: Collection[Record]
) -> list[Record]:
    with solver_for(listed, removed) as solver:
        return [record for record in records if not solver.installs(record)]


def could_only_be_here(needed: Record, by: Record) -> bool:
    """What our recipes need of others' packages, conda-forge has too."""
    return bool(needed.digest or not by.digest)


@cache
def _is_for_python(spec: str) -> bool:
    return bool(meeting(spec, PYTHONS))
