"""Adds packages to an index without parsing it, so that a large channel takes no longer."""

import hashlib
import io
import json
import re
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import zstandard

# Within a JSON string these quotes would have backslashes, so only a key can match.
SECTION = re.compile(rb'"packages\.conda"\s*:\s*\{(?=\s*(["}]))')


def appended(index: bytes, files: Sequence[Path]) -> bytes | None:
    """None if the index must be written anew instead."""
    section = SECTION.search(index)
    is_listed = any(json.dumps(file.name).encode() in index for file in files)
    if not section or is_listed or not index.rstrip().endswith(b"}"):
        return None
    records = json.dumps({file.name: _record_of(file) for file in files}, separators=(",", ":"))
    comma = b"" if section[1] == b"}" else b","
    return index[: section.end()] + records[1:-1].encode() + comma + index[section.end() :]


def _record_of(file: Path) -> dict[str, object]:
    with zipfile.ZipFile(file) as package:
        info = zstandard.open(io.BytesIO(package.read(f"info-{file.stem}.tar.zst")))
        with tarfile.open(fileobj=info, mode="r|") as members:
            index = members.extractfile(next(m for m in members if m.name == "info/index.json"))
            assert index
            record: dict[str, object] = json.load(index)
    for name in ("md5", "sha256"):
        with file.open("rb") as data:
            digest = hashlib.new(name, usedforsecurity=False)
            record[name] = hashlib.file_digest(data, digest.copy).hexdigest()
    return record | {"size": file.stat().st_size}
