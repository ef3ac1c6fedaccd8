"""`publish`. It imports heavy modules late, for a quick start."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from tensorsmith import console
from tensorsmith.arguments import ChannelDir
from tensorsmith.channel.records import existing_channel
from tensorsmith.console import counted
from tensorsmith.publish.address import parse_address

if TYPE_CHECKING:
    from tensorsmith.publish.destination import Destination


def publish(
    dest: Annotated[str, typer.Argument(metavar="DEST", help="A folder, or s3://BUCKET/PREFIX.")],
    channel: ChannelDir = Path("channel"),
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be copied, and write nothing.")
    ] = False,
    include_restricted: Annotated[
        bool,
        typer.Option("--include-restricted", help="Also copy what is not for redistribution."),
    ] = False,
    skip_different: Annotated[
        bool,
        typer.Option(
            "--skip-different", help="Pass over files whose names DEST has given to others."
        ),
    ] = False,
) -> None:
    """Add the channel's new packages to a folder or an S3 bucket that others install from."""
    root = existing_channel(channel)
    destination = _open(parse_address(dest, root))

    from tensorsmith.publish.plan import make_plan
    from tensorsmith.publish.transfer import transfer

    with destination.session():
        plan = make_plan(root, destination, include_restricted, skip_different)
        for path, reason in sorted(plan.left_out.items()):
            console.note(f"Left out {path}: {reason}")
        if not dry_run:
            transfer(plan, root, destination)
    for file in plan.uploads:
        print(file.path)
    size = decimal(sum(file.size for file in plan.uploads))
    print(
        f"{'Would publish' if dry_run else 'Published'} {counted(len(plan.new), 'new package')} "
        f"to {destination.name} ({counted(len(plan.uploads), 'file')}, {size})."
    )


def _open(address: Path | str) -> "Destination":
    if isinstance(address, Path):
        from tensorsmith.publish.folder import Folder

        return Folder(address)
    from tensorsmith.publish.s3 import Bucket

    return Bucket(address)


COMMANDS = (publish,)
