"""Checks that what a channel and its packages list is what they hold."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rattler import MatchSpec, RepoData

from tensorsmith.audit.findings import Finding, some_of
from tensorsmith.audit.package import Listing, Unpacked
from tensorsmith.channel.checksums import wheel_checksums
from tensorsmith.channel.folder import SUBDIRS
from tensorsmith.channel.records import SECTIONS, Record, records_in
from tensorsmith.channel.superseded import INHERITED, entries
from tensorsmith.inputs.files import sha256_of

# What the solver goes by.
FIELDS = ("name", "version", "build", "build_number", "depends", "constrains", "track_features")


def read_indexes(root: Path) -> tuple[list[Record], list[Finding]]:
    records, findings = [], []
    for subdir in SUBDIRS:
        path = f"{subdir}/repodata.json"
        try:
            records += records_in(subdir, (root / path).read_bytes())
            RepoData.from_path(root / path)
        except FileNotFoundError:
            findings.append(Finding("", "index", path, "is missing"))
        except PermissionError:
            raise
        except Exception as error:  # rattler raises no narrower class here
            findings.append(Finding("", "index", path, f"is damaged: {error}"))
    return records, findings


def unlisted_files(root: Path, records: Collection[Record]) -> Iterator[Finding]:
    listed = {record.path for record in records}
    for subdir in SUBDIRS:
        for suffix in SECTIONS:
            for file in (root / subdir).glob(f"*{suffix}"):
                if (path := f"{subdir}/{file.name}") not in listed:
                    stem = file.name.removesuffix(suffix)
                    yield Finding(stem, "index", path, "is not in the index")


def check_wheels(root: Path) -> Iterator[Finding]:
    sums = wheel_checksums(root)
    wheels = {f"{file.parent.name}/{file.name}": file for file in root.glob("wheels/*/*.whl")}
    for name in {*sums, *wheels}:
        if name not in wheels or sums.get(name) != sha256_of(wheels[name]):
            yield Finding("", "index", f"wheels/{name}", "does not agree with wheels/SHA256SUMS")


def check_file(root: Path, record: Record) -> Iterator[Finding]:
    file = root / record.path
    if not file.is_file():
        yield Finding(record.stem, "index", record.path, "is in the index, and is missing")
    elif (file.stat().st_size, sha256_of(file)) != (record.fields["size"], record.sha256):
        yield Finding(record.stem, "index", record.path, "has another size or SHA-256 in the index")


def check_record(record: Record, listing: Listing) -> Iterator[Finding]:
    differing = [f for f in FIELDS if not _agree(record.fields, listing.index, f)]
    if record.subdir != listing.index.get("subdir", record.subdir):
        differing.append("subdir")
    if differing:
        detail = f"and the index differ on its {', '.join(differing)}"
        yield Finding(record.stem, "index", record.path, detail)


def check_contents(package: Unpacked, listing: Listing) -> Iterator[Finding]:
    sizes = {path: file.size for path, file in package.files.items()}
    differing = set(listing.sizes) ^ {*package.files, *package.links}
    differing |= {path for path in sizes if listing.sizes.get(path) not in (None, sizes[path])}
    if differing:
        detail = f"and the package differ on {some_of(sorted(differing))}"
        yield Finding(package.stem, "index", "info/paths.json", detail)


def _agree(indexed: Mapping[str, Any], packaged: Mapping[str, Any], key: str) -> bool:
    """A superseded record keeps what it inherited, even once its successor has been withdrawn."""
    listed, own = _meaning(indexed, key), _meaning(packaged, key)
    return set(own) <= set(listed) if key in INHERITED else own == listed


def _meaning(fields: Mapping[str, Any], key: str) -> list[str]:
    """Indexers differ on the order of a list, and on how to spell specs and track_features."""
    words = entries(fields, key)
    if key in ("depends", "constrains"):
        with suppress(Exception):  # rattler raises no narrower class here
            words = [str(MatchSpec(spec)) for spec in words]
    return sorted(words)
