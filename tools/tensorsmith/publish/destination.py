"""A place to publish to. A reader never sees half a file there, and no writer undoes another."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fsspec import AbstractFileSystem

# From a file's contents, or None if there is no such file, to its new contents.
Change = Callable[[bytes | None], bytes]


class Destination(ABC):
    """Paths are relative to its root, and hold slashes."""

    def __init__(self, name: str, files: AbstractFileSystem, root: str) -> None:
        self.name = name
        self._files = files
        self._root = root

    def sizes(self, folder: str) -> dict[str, int]:
        """Those of the files in a folder, by path."""
        try:
            entries = self._files.ls(self._place(folder), detail=True)
        except FileNotFoundError:
            return {}
        return {
            f"{folder}/{entry['name'].rpartition('/')[2]}": entry["size"]
            for entry in entries
            if entry["type"] != "directory"
        }

    def read(self, path: str) -> bytes | None:
        try:
            return bytes(self._files.cat_file(self._place(path)))
        except FileNotFoundError:
            return None

    def sha256(self, path: str) -> str:
        with self._files.open(self._place(path)) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm_file(self._place(path))

    @contextmanager
    def session(self) -> Iterator[None]:
        """Surrounds all use of it, to check that it is there and to explain its errors."""
        yield

    def check_writes(self) -> None:
        """Fails if writers could undo each other here."""
        return

    @abstractmethod
    def create(self, path: str, file: Path) -> bool:
        """Copies a file in, unless the path is taken, and says whether it did."""

    @abstractmethod
    def update(self, path: str, change: Change) -> None:
        """Changes a file as if no one else were writing. It may call `change` several times."""

    def _place(self, path: str) -> str:
        return f"{self._root}/{path}"
