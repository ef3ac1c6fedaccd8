"""A place that holds a channel. A reader never sees half a file, and no writer undoes another."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from tensorsmith.channel.records import ANY_SUBDIR, SUBDIRS

# From a file's contents to its new contents. None stands for no such file, and creates none.
Change = Callable[[bytes | None], bytes | None]


class Destination(ABC):
    """Paths are relative to its root, and hold slashes."""

    def __init__(self, name: str) -> None:
        self.name = name

    @contextmanager
    def session(self) -> Iterator[None]:
        """Surrounds all use of it, to check that it is there and to explain its errors."""
        yield

    def check_writes(self) -> None:
        """Fails if writers could undo each other here."""
        return

    def subdirs(self) -> list[str]:
        others = filter(ANY_SUBDIR.fullmatch, self.folders(""))
        return [*SUBDIRS, *sorted(set(others).difference(SUBDIRS))]

    def sha256(self, path: str) -> str:
        with self.open(path) as file:
            return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()

    @abstractmethod
    def folders(self, folder: str) -> list[str]:
        """The names of the folders in a folder."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """Those of the files in a folder, by path."""

    @abstractmethod
    def read(self, path: str) -> bytes | None: ...

    @abstractmethod
    def open(self, path: str) -> IO[bytes]:
        """Reads only as much of the file as is asked for."""

    @abstractmethod
    def create(self, path: str, file: Path) -> bool:
        """Copies a file in, unless the path is taken, and says whether it did."""

    @abstractmethod
    def update(self, path: str, change: Change) -> None:
        """Changes a file as if no one else were writing. It may call `change` several times."""

    @abstractmethod
    def remove(self, path: str) -> None: ...
