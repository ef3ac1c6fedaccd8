"""Changes a channel so that it installs at every moment, whoever else writes or is killed."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tensorsmith.channel import listings, patches, unfinished
from tensorsmith.channel.contents import naming_damaged_patches, parse_index
from tensorsmith.channel.destination import Destination
from tensorsmith.channel.index import Index
from tensorsmith.channel.patches import Patches


@dataclass(frozen=True)
class Editor:
    """Each change is worked out from the file as it is just then, and again after a lost race."""

    destination: Destination
    is_published: bool

    def index(self, subdir: str, change: Callable[[Index], object] | None = None) -> None:
        """With no change, it takes in the patches and the edits that were made by hand."""

        def changed(old: bytes | None) -> bytes:
            index = parse_index(self.destination, subdir, old)
            if change:
                change(index)
            if (new := index.text()) != old:
                self.listings_will_change()
            if old is None and self.is_published:
                listings.start_compressed_index(self.destination, subdir)
            return new

        self.destination.update(f"{subdir}/repodata.json", changed)
        listings.update_compressed_indexes(self.destination, subdir)

    def patches(self, subdir: str, change: Callable[[Patches], object]) -> None:
        """They take effect with the next change of the subdir's index."""

        def changed(old: bytes | None) -> bytes | None:
            with naming_damaged_patches(self.destination, subdir):
                before, after = Patches.parse(old), Patches.parse(old)
            change(after)
            if after == before:
                return old
            self.listings_will_change()
            return after.text()

        self.destination.update(f"{subdir}/{patches.FILE_NAME}", changed)

    def listings_will_change(self) -> None:
        unfinished.begin(self.destination, [unfinished.LISTINGS])

    def update_listings(self) -> None:
        for subdir in self.destination.subdirs():
            self.index(subdir)
        listings.update(self.destination, create=self.is_published)


@contextmanager
def editing(
    destination: Destination, paths: Collection[str] = (), is_published: bool = False
) -> Iterator[Editor]:
    """`paths` are files that it makes or deletes. It also ends what an earlier run left undone.

    Every channel keeps true the listings that it has. One that `is_published` gets them all.
    """
    destination.check_writes()
    unfinished.begin(destination, paths)
    editor = Editor(destination, is_published)
    yield editor
    editor.update_listings()
    unfinished.finish(destination, [unfinished.LISTINGS, *paths])
