"""Corrects the index's record of a package that a later revision has replaced.

Its file never changes. But the solver would prefer it to a revision that has more track_features,
and would fall back on it to get round a new constraint. So its record takes on both.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from tensorsmith.channel.records import SECTIONS, records_in
from tensorsmith.recipes.pins import REVISIONS

# The fields to which a record may gain entries.
INHERITED = ("constrains", "track_features")
BUILD_STRING = re.compile(r"(?P<start>(?:.*_)?)(?P<digest>h[0-9a-f]+)_(?P<number>\d+)")


def corrected(subdir: str, repodata: bytes) -> bytes:
    """The same bytes if there is nothing to correct. Raises ValueError if the index is damaged."""
    series = defaultdict(list)
    for record in records_in(subdir, repodata):
        if match := BUILD_STRING.fullmatch(record.build):
            rank, revision = divmod(int(match["number"]), REVISIONS)
            key = record.name, record.version, match["start"], rank
            series[key].append((revision, record, match["digest"]))
    changes = {}
    for revisions in series.values():
        last, latest, digest = max(revisions)
        for revision, record, _ in revisions:
            if revision < last and (gained := _gains(record.fields, latest.fields, digest)):
                changes[record] = gained
    if not changes:
        return repodata
    index = json.loads(repodata)
    for record, gained in changes.items():
        index[SECTIONS[record.suffix]][record.file_name] |= gained
    return json.dumps(index, sort_keys=True, separators=(",", ":")).encode()


def entries(fields: Mapping[str, Any], key: str) -> list[str]:
    """Indexers write track_features as a list, or as text with spaces or commas."""
    value = fields.get(key) or ""
    if isinstance(value, list):
        return list(map(str, value))
    return str(value).replace(",", " ").split()


def _gains(old: Mapping[str, Any], new: Mapping[str, Any], digest: str) -> dict[str, Any]:
    gained: dict[str, Any] = {}
    for key in INHERITED:
        own = entries(old, key)
        # A constraint with the digest ties the parts of that one revision together.
        if more := [e for e in entries(new, key) if e not in own and digest not in e]:
            gained[key] = " ".join(own + more) if key == "track_features" else own + more
    return gained
