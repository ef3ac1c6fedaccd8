"""Decides which packages may not be passed on, and which stay behind because they need those."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from tensorsmith.audit.findings import Damaged
from tensorsmith.audit.leaks import secrets_in
from tensorsmith.channel.contents import Contents
from tensorsmith.channel.installable import could_only_be_here
from tensorsmith.channel.package_file import read_info
from tensorsmith.channel.records import Record
from tensorsmith.channel.specs import is_named, meeting
from tensorsmith.errors import Failed, Refused
from tensorsmith.provenance.untested import why_untested
from tensorsmith.publish.source import REPAIR
from tensorsmith.recipes.extra import is_redistributable

SHOWN = 10


def restricted(files: Mapping[Record, Path]) -> dict[Record, str]:
    """Each with the reason. conda-build copies a recipe's `extra` into about.json."""
    return {
        record: "it is not for redistribution (--include-restricted copies it)"
        for record, file in files.items()
        if not is_redistributable(_info(file, "about.json"))
    }


def untested(files: Mapping[Record, Path]) -> dict[Record, str]:
    """Each with the reason why its tests did not run."""
    return {record: why for record, file in files.items() if (why := why_untested(file))}


def stranded(
    new: Collection[Record], held: Collection[Record], there: Contents
) -> dict[Record, str]:
    """Those of the new packages that need one which is held back, withdrawn or pruned."""
    found: dict[Record, str] = {}
    while True:
        going = [record for record in new if record not in found]
        absent, present = [*held, *found, *there.removals], [*going, *there.listed]
        more = {
            record: f"it needs {needed.name}, which {_state(needed, there)}"
            for record in going
            for spec in record.depends
            for needed in meeting(spec, absent)
            if needed.subdir in (record.subdir, "noarch") or record.subdir == "noarch"
            if needed not in there.removals or could_only_be_here(needed, record)
            if not meeting(spec, present)
        }
        if not more:
            return found
        found |= more


def check_for_secrets(files: Mapping[Record, Path], allowed: Sequence[str]) -> None:
    found: list[str] = []
    for record, file in files.items():
        if not any(is_named(record, pattern) for pattern in allowed):
            try:
                found += (f"\n  {record.stem}: {finding}" for finding in secrets_in(file))
            except Damaged as error:
                raise Refused(f"{file} is damaged: {error}", REPAIR) from None
    if found:
        raise Failed(
            f"nothing was copied, as that would pass on a secret:{''.join(found[:SHOWN])}",
            "Withdraw that package from your own channel, and build it again without the secret.\n"
            "If it is public, such as a key for tests, give --allow-secrets-in PACKAGE.",
        )


def _state(record: Record, there: Contents) -> str:
    if record not in there.removals:
        return "stays behind"
    return "was pruned" if there.removals[record].is_pruned else "was withdrawn"


def _info(file: Path, member: str) -> dict[str, object]:
    try:
        with file.open("rb") as data:
            return read_info(data, file.name, member)
    except ValueError as error:
        raise Refused(f"{file} is damaged: {error}", REPAIR) from None
