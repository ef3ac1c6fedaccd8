"""Keeps the work folders of the last few builds that failed, to be looked into."""

import shutil
from contextlib import suppress
from pathlib import Path

from tensorsmith.errors import Failed
from tensorsmith.private import private_dir

KEPT = 3  # each may hold gigabytes


def keep_work(work: Path, name: str, error: Failed) -> Path | None:
    """Moves conda-build's folder to where no other build will clear it, and returns that place."""
    root = work / "root"
    if not root.is_dir() or "disk is full" in error.cause:
        return None
    with suppress(OSError):
        parent = private_dir("failed")  # conda's records there name a mirror, with any password
        for old in sorted(parent.iterdir(), key=lambda p: p.stat().st_ctime)[: 1 - KEPT]:
            shutil.rmtree(old, ignore_errors=True)
        return root.rename(parent / name)
    return None
