"""Lists of checksums, as sha256sum writes them."""

from collections.abc import Mapping


def parse_checksums(listing: bytes) -> dict[str, str]:
    """The SHA-256 of each path in a file that sha256sum wrote."""
    rows = listing.decode("utf-8-sig", "replace").splitlines()
    return {row[66:]: row[:64].lower() for row in rows if row[66:]}


def format_checksums(sums: Mapping[str, str]) -> bytes:
    return "".join(f"{sums[path]}  {path}\n" for path in sorted(sums)).encode()
