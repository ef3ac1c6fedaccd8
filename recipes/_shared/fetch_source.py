"""Prints the path of each pinned source archive, after fetching those that the cache lacks.

On a machine with no network, put an archive where the error says, and it is taken from there.
"""

from __future__ import annotations

import argparse
import hashlib
import http.client
import shutil
import sys
import tarfile
import urllib.request
import zipfile
from pathlib import Path
from tempfile import NamedTemporaryFile

TIMEOUT_SECONDS = 20
MAX_BYTES = 4 << 30


def checksum_of(path: Path, like: str) -> str:
    digest = hashlib.sha512() if len(like) == 128 else hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def fetch(url: str, checksum: str, cache: Path) -> Path:
    # By URL, so that an archive which was fetched unpinned is checked once it has a checksum.
    path = cache / hashlib.sha256(url.encode()).hexdigest()[:16] / url.rpartition("/")[2]
    if path.is_file() and (not checksum or checksum_of(path, checksum) == checksum):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, prefix=".download-") as scratch:
        download(url, Path(scratch.name), path)
        if checksum and (got := checksum_of(Path(scratch.name), checksum)) != checksum:
            sys.exit(
                f"error: wrong checksum: {url} has {got}, but releases.yaml pins {checksum}. "
                "Find out which is right before you change the pin."
            )
        if not (tarfile.is_tarfile(scratch.name) or zipfile.is_zipfile(scratch.name)):
            sys.exit(f"error: {url} is no archive. Check the URL, and whether a proxy answered.")
        partial = shutil.copyfile(scratch.name, f"{scratch.name}.whole")
    return Path(partial).replace(path)


def download(url: str, target: Path, final: Path) -> None:
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            with target.open("wb") as file:
                while block := response.read(1 << 20):
                    if file.write(block) and file.tell() > MAX_BYTES:
                        sys.exit(f"error: {url} is over the limit of {MAX_BYTES >> 30} GiB.")
            if getattr(response, "length", None):
                raise http.client.IncompleteRead(b"", response.length)
    except (OSError, http.client.HTTPException) as error:
        sys.exit(
            f"error: cannot fetch {url} ({getattr(error, 'reason', error)}). Check the connection "
            f"and any proxy, or download it elsewhere and save it as {final}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pins", nargs="+", metavar="FOLDER=URL#CHECKSUM")
    parser.add_argument("--cache", type=Path, required=True)
    arguments = parser.parse_args()
    for pin in arguments.pins:
        url, _, checksum = pin.partition("=")[2].partition("#")
        print(fetch(url, checksum, arguments.cache))


if __name__ == "__main__":
    main()
