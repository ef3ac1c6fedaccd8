"""Carries out a plan: the files, then their checksums, then the index, then the page on it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from tensorsmith import console
from tensorsmith.channel.checksums import format_checksums, parse_checksums
from tensorsmith.channel.folder import DERIVED_INDEXES, SUBDIRS
from tensorsmith.channel.records import SECTIONS, Record, name_in
from tensorsmith.channel.superseded import corrected
from tensorsmith.errors import Failed
from tensorsmith.publish.destination import Destination
from tensorsmith.publish.page import SIGNATURE, render_page
from tensorsmith.publish.plan import NEVER_CHANGES, Plan, published_records


def transfer(plan: Plan, root: Path, destination: Destination) -> None:
    """Every step can be done again, so a run that has nothing new still ends one cut short."""
    destination.check_writes()
    for position, file in enumerate(plan.uploads, start=1):
        console.note(f"[{position}/{len(plan.uploads)}] {file.path} ({decimal(file.size)})")
        is_ours = destination.create(file.path, root / file.path)
        if not is_ours and destination.sha256(file.path) != file.sha256:
            raise Failed(
                f"another publish has just put a different {file.path} in {destination.name}",
                NEVER_CHANGES,
            )
    sums = {file.path: file.sha256 for file in plan.files}
    _add_checksums(destination, "", sums)
    if any(path.startswith("wheels/") for path in sums):
        _add_checksums(destination, "wheels/", sums)
    for subdir, records in _waves(plan.new):
        _add_records(destination, subdir, records)
    destination.update("index.html", lambda old: _page_of(destination, old))


def _waves(records: Sequence[Record]) -> Iterator[tuple[str, list[Record]]]:
    """Each subdir has an index of its own. Between two writes, no package may lack another."""
    waiting = set(records)
    while True:
        count = len(waiting)
        for subdir in SUBDIRS:  # even with nothing to add, as conda needs noarch's index
            ready = _ready(subdir, waiting)
            yield subdir, sorted(ready)
            waiting -= ready
        if len(waiting) in (0, count):
            break
    for subdir in sorted({record.subdir for record in waiting}):  # they need each other
        yield subdir, [record for record in waiting if record.subdir == subdir]


def _ready(subdir: str, waiting: set[Record]) -> set[Record]:
    ready = {record for record in waiting if record.subdir == subdir}
    while True:
        later = {record.name for record in waiting - ready}
        if not (blocked := {r for r in ready if later.intersection(map(name_in, r.depends))}):
            return ready
        ready -= blocked


def _add_checksums(destination: Destination, folder: str, sums: Mapping[str, str]) -> None:
    own = {path.removeprefix(folder): sums[path] for path in sums if path.startswith(folder)}
    destination.update(
        f"{folder}SHA256SUMS", lambda old: format_checksums(parse_checksums(old or b"") | own)
    )


def _add_records(destination: Destination, subdir: str, records: Sequence[Record]) -> None:
    def merged(old: bytes | None) -> bytes:
        new = set(records).difference(published_records(destination, subdir, old))
        if old and not new:
            return corrected(subdir, old)
        empty = {"info": {"subdir": subdir}, "repodata_version": 1}
        index: dict[str, Any] = json.loads(old) if old else empty
        for suffix, section in SECTIONS.items():
            listed = index.setdefault(section, {})
            listed |= {record.file_name: record.fields for record in new if record.suffix == suffix}
        return corrected(subdir, json.dumps(index, sort_keys=True, separators=(",", ":")).encode())

    destination.update(f"{subdir}/repodata.json", merged)
    for path in destination.sizes(subdir):
        if path.rpartition("/")[2] in DERIVED_INDEXES:
            destination.remove(path)


def _page_of(destination: Destination, old: bytes | None) -> bytes:
    """Reads the index anew, so that the last publish to end shows every other's packages too."""
    if old and SIGNATURE.encode() not in old:
        console.note("Kept index.html, which is not ours. Delete it to get the channel's page.")
        return old
    records = [
        record
        for subdir in SUBDIRS
        for record in published_records(
            destination, subdir, destination.read(f"{subdir}/repodata.json")
        )
    ]
    return render_page(records, parse_checksums(destination.read("SHA256SUMS") or b"")).encode()
