"""A folder to publish to. Writers take turns, under the lock that `build` takes too."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from fsspec.implementations.local import LocalFileSystem

from tensorsmith.channel.folder import flush
from tensorsmith.publish.destination import Change, Destination
from tensorsmith.slots import lock


class Folder(Destination):
    def __init__(self, root: Path) -> None:
        super().__init__(str(root), LocalFileSystem(), str(root))
        self._folder = root

    def create(self, path: str, file: Path) -> bool:
        with self._turn():
            if os.path.lexists(self._folder / path):
                return False
            with self._becoming(path) as partial:
                self._files.cp_file(str(file), str(partial))
        return True

    def update(self, path: str, change: Change) -> None:
        with self._turn():
            old = self.read(path)
            if (new := change(old)) != old:
                with self._becoming(path) as partial:
                    self._files.pipe_file(str(partial), new)

    def _turn(self) -> AbstractContextManager[object]:
        return lock(self._folder / ".lock", f"another process that writes to {self.name}")

    @contextmanager
    def _becoming(self, path: str) -> Iterator[Path]:
        # Always one name, so that the next write clears what a kill left.
        partial, target = self._folder / ".publish.partial", self._folder / path
        partial.unlink(missing_ok=True)
        try:
            yield partial
            flush(partial)
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
            flush(target.parent)
        finally:
            partial.unlink(missing_ok=True)
