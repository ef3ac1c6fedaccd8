"""A channel on disk. Files only ever join it, whole, and the index follows them.

What only writing needs is imported there, so that a request is refused at once.
"""

import json
import shutil
import tarfile
import zipfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from tensorsmith.errors import Failed, Refused
from tensorsmith.inputs.files import sha256_of

SUBDIRS = ("linux-64", "noarch")
SUFFIXES = (".conda", ".tar.bz2")
# Other indexers' copies of the index, which clients prefer and which would now be out of date.
DERIVED_INDEXES = (
    *("repodata.json.zst", "repodata.json.bz2", "repodata.jlap", "repodata_shards.msgpack.zst"),
    *("current_repodata.json", "current_repodata.json.zst", "current_repodata.json.bz2"),
)


@dataclass(frozen=True)
class Channel:
    root: Path

    def __post_init__(self) -> None:
        nearest = next(path for path in (self.root, *self.root.parents) if path.exists())
        if not nearest.is_dir():
            raise Refused(f"{nearest} is a file", "Give --channel a folder, or a new path.")

    def packages(self) -> dict[str, Path]:
        """Each package's file, by name-version-build."""
        return {
            path.name.removesuffix(suffix): path
            for subdir in SUBDIRS
            for suffix in SUFFIXES
            for path in (self.root / subdir).glob(f"*{suffix}")
        }

    def versions(self, name: str) -> list[str]:
        stems = (stem.rsplit("-", 2) for stem in self.packages())
        return sorted({stem[1] for stem in stems if stem[0] == name and stem[1:]})

    def add(self, files: Sequence[Path]) -> None:
        """Copies packages in from the same subdirs of another channel."""
        with self._lock():
            present = self.packages().values()
            targets = {file: self.root / file.parent.name / file.name for file in files}
            partials = {
                file: target.with_name(f".{target.name}.partial")
                for file, target in targets.items()
                if target not in present
            }
            try:
                for file, partial in partials.items():
                    partial.parent.mkdir(exist_ok=True)
                    shutil.copyfile(file, partial)
                for file, partial in partials.items():
                    partial.replace(targets[file])
            finally:
                for partial in partials.values():
                    partial.unlink(missing_ok=True)
            self._index()

    def add_wheels(self, package: str, files: Sequence[Path]) -> None:
        """Keeps a source build's wheels for those who use pip. Flavors share a wheel's name."""
        wheels = self.root / "wheels"
        with self._lock():
            (wheels / package).mkdir(parents=True, exist_ok=True)
            listing, partial = wheels / "SHA256SUMS", wheels / ".partial"
            rows = listing.read_text().splitlines() if listing.exists() else []
            sums = {name: checksum for checksum, _, name in (row.partition("  ") for row in rows)}
            for file in files:
                shutil.copyfile(file, partial)
                sums[f"{package}/{file.name}"] = sha256_of(partial)
                partial.replace(wheels / package / file.name)
            kept = sorted(name for name in sums if (wheels / name).is_file())
            partial.write_text("".join(f"{sums[name]}  {name}\n" for name in kept))
            partial.replace(listing)

    def repair_index(self) -> None:
        """Brings the index in line with the files, after a kill or a deletion by hand."""
        if self._indexed() != set(self.packages().values()):
            with self._lock():
                self._index()

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock

        self.root.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / ".lock")

    def _indexed(self) -> set[Path]:
        return {path for subdir in SUBDIRS for path in self._listed_in(subdir) or ()}

    def _listed_in(self, subdir: str) -> list[Path] | None:
        """None if the subdir has no index that can be read."""
        folder = self.root / subdir
        try:
            index = json.loads((folder / "repodata.json").read_bytes())
            names = [*index.get("packages", ()), *index.get("packages.conda", ())]
        except (FileNotFoundError, ValueError, AttributeError):
            return None
        return [folder / name for name in names]

    def _index(self) -> None:
        import asyncio

        from rattler.index import index_fs

        for path in set(self.packages().values()) - self._indexed():
            if not (zipfile.is_zipfile if path.suffix == ".conda" else tarfile.is_tarfile)(path):
                raise Failed(f"{path} is damaged", "Take it out of the channel, and build again.")
        for subdir in SUBDIRS:
            folder = self.root / subdir
            folder.mkdir(exist_ok=True)
            if self._listed_in(subdir) is None:
                (folder / "repodata.json").unlink(missing_ok=True)
        try:
            asyncio.run(index_fs(self.root, write_zst=False, write_shards=False))
        except Exception as error:  # rattler raises no narrower class here
            raise Failed(
                f"cannot index {self.root}: {error}",
                "Check its free space, and take out any package file that is damaged.",
            ) from None
        for subdir in SUBDIRS:
            for name in DERIVED_INDEXES:
                (self.root / subdir / name).unlink(missing_ok=True)
