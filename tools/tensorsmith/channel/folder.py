"""A channel on disk. Files only ever join it, whole, and the index follows them.

What only writing needs is imported there, so that a request is refused at once.
"""

import glob
import json
import os
import shutil
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tensorsmith.channel.checksums import format_checksums, wheel_checksums
from tensorsmith.errors import Failed, Refused
from tensorsmith.inputs.files import sha256_of
from tensorsmith.slots import lock

SUBDIRS = ("linux-64", "noarch")
SUFFIXES = (".conda", ".tar.bz2")
# Other indexers' copies of the index, which clients prefer and which would now be out of date.
DERIVED_INDEXES = (
    *("repodata.json.zst", "repodata.json.bz2", "repodata.jlap", "repodata_shards.msgpack.zst"),
    *("current_repodata.json", "current_repodata.json.zst", "current_repodata.json.bz2"),
)


def bom_of(package: Path) -> Path:
    """The bill of materials beside a package."""
    return package.with_suffix(".cdx.json")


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
        """Copies packages in from the same subdirs of another channel, each after its bill."""
        with self._lock(), self._incoming() as incoming:
            new = [file for file in files if not self._place_of(file).exists()]
            ordered = [*filter(Path.exists, map(bom_of, new)), *new]
            try:
                for file in ordered:
                    _copy_durably(file, incoming / file.name)
                for file in ordered:
                    self._place_of(file).parent.mkdir(exist_ok=True)
                    (incoming / file.name).replace(self._place_of(file))
                if not self._append(new, incoming):
                    self._index()
                elif any(map(self._has_revisions, new)):
                    self._correct()
            except (OSError, Failed):
                for place in set(map(self._place_of, new)) - self._indexed():
                    place.unlink(missing_ok=True)
                    bom_of(place).unlink(missing_ok=True)
                raise

    def claim(self, name: str) -> AbstractContextManager[object]:
        """Keeps two processes, even with different caches, from making one build at once."""
        return lock(self.root / ".locks" / name, waiting_for=f"another process that builds {name}")

    def add_wheels(self, package: str, files: Sequence[Path]) -> None:
        """Keeps a source build's wheels for those who use pip. Flavors share a wheel's name."""
        wheels = self.root / "wheels"
        with self._lock():
            (wheels / package).mkdir(parents=True, exist_ok=True)
            sums, partial = wheel_checksums(self.root), wheels / ".partial"
            for file in files:
                _copy_durably(file, partial)
                sums[f"{package}/{file.name}"] = sha256_of(partial)
                partial.replace(wheels / package / file.name)
            kept = {name: sums[name] for name in sums if (wheels / name).is_file()}
            partial.write_bytes(format_checksums(kept))
            partial.replace(wheels / "SHA256SUMS")

    def repair_index(self) -> None:
        """Brings the index in line with the files, after a kill or a deletion by hand."""
        is_cut_short = self.packages() and None in map(self._listed_in, SUBDIRS)
        if is_cut_short or self._indexed() != set(self.packages().values()):
            with self._lock():
                self._index()
        elif self._corrections():
            with self._lock():
                self._correct()

    def _lock(self) -> AbstractContextManager[object]:
        return lock(self.root / ".lock", waiting_for=f"another process that writes to {self.root}")

    @contextmanager
    def _incoming(self) -> Iterator[Path]:
        folder = self.root / ".incoming"
        folder.mkdir(exist_ok=True)  # a run that was killed leaves it
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _append(self, files: Sequence[Path], incoming: Path) -> bool:
        """Says whether it could: there must be an index already."""
        from tensorsmith.channel.append import appended

        indexes = [self.root / subdir / "repodata.json" for subdir in SUBDIRS]
        if not all(map(Path.exists, indexes)):
            return False
        self._drop_derived_indexes()
        for index in indexes:
            if own := [file for file in files if file.parent.name == index.parent.name]:
                if not (text := appended(index.read_bytes(), own)):
                    return False
                (incoming / index.name).write_bytes(text)
                flush(incoming / index.name)
                (incoming / index.name).replace(index)
        return True

    def _has_revisions(self, file: Path) -> bool:
        """Whether another file differs only in the digest and number that end its name."""
        start = glob.escape(file.name.rpartition("_h")[0] or file.name.rpartition("-")[0])
        return len(list(self._place_of(file).parent.glob(f"{start}*{file.suffix}"))) > 1

    def _corrections(self) -> dict[Path, bytes]:
        """The new text of each index that lists a superseded package as it was."""
        from tensorsmith.channel.superseded import corrected

        texts = {}
        for subdir in SUBDIRS:
            index = self.root / subdir / "repodata.json"
            with suppress(FileNotFoundError, ValueError):  # `audit` reports those
                if (text := corrected(subdir, old := index.read_bytes())) != old:
                    texts[index] = text
        return texts

    def _correct(self) -> None:
        for index, text in self._corrections().items():
            partial = index.with_name(".partial")
            partial.write_bytes(text)
            flush(partial)
            partial.replace(index)
        self._drop_derived_indexes()

    def _place_of(self, file: Path) -> Path:
        return self.root / file.parent.name / file.name

    def _indexed(self) -> set[Path]:
        return {path for subdir in SUBDIRS for path in self._listed_in(subdir) or ()}

    def _listed_in(self, subdir: str) -> list[Path] | None:
        """None if the subdir has no index that can be read."""
        folder = self.root / subdir
        try:
            index = json.loads((folder / "repodata.json").read_bytes())
            names = [*index.get("packages", ()), *index.get("packages.conda", ())]
        except (FileNotFoundError, ValueError, AttributeError, TypeError):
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
        self._correct()

    def _drop_derived_indexes(self) -> None:
        for subdir in SUBDIRS:
            for name in DERIVED_INDEXES:
                (self.root / subdir / name).unlink(missing_ok=True)


def flush(path: Path) -> None:
    """So that a power cut leaves no empty file under a name, and no index ahead of its packages."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy_durably(file: Path, target: Path) -> None:
    shutil.copyfile(file, target)
    flush(target)
