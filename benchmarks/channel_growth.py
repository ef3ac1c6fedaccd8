"""Times adding one package to a channel of 1,000 against one of 100, in turns."""

import io
import json
import random
import statistics
import tarfile
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard

from tensorsmith.channel.folder import Channel, bom_of

SIZES = (100, 1000)
ROUNDS = 15
# From a package that only chooses another, through zentf's plug-in, to TensorFlow's libraries.
MEGABYTES = (0, 20, 200)
REQUIREMENTS = [f"requirement-{number} >=1.2.3,<2" for number in range(20)]


def make_package(folder: Path, name: str, megabytes: int = 0) -> Path:
    index = {"name": name, "version": "1", "build": "0", "build_number": 0, "subdir": folder.name}
    parts = {
        "info": ("info/index.json", json.dumps(index | {"depends": REQUIREMENTS}).encode()),
        "pkg": ("data", random.randbytes(megabytes << 20)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-1-0.conda"
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        for part, (inside, data) in parts.items():
            member, packed = tarfile.TarInfo(inside), io.BytesIO()
            member.size = len(data)
            with tarfile.open(fileobj=packed, mode="w") as archive:
                archive.addfile(member, io.BytesIO(data))
            package.writestr(f"{part}-{path.stem}.tar.zst", zstandard.compress(packed.getvalue()))
    bom_of(path).write_text("{}")
    return path


def seconds_to_add(channel: Channel, package: Path) -> float:
    start = time.perf_counter()
    channel.add([package])
    seconds = time.perf_counter() - start
    (channel.root / "linux-64" / package.name).unlink()
    channel.repair_index()
    return seconds


def main() -> None:
    with TemporaryDirectory() as scratch:
        channels = [Channel(Path(scratch, str(size))) for size in SIZES]
        for channel, size in zip(channels, SIZES, strict=True):
            for number in range(size):
                make_package(channel.root / "linux-64", f"old{number}")
            channel.repair_index()
        print("| Package added | To 100 | To 1,000 | Ratio |\n|---|---|---|---|")
        for megabytes in MEGABYTES:
            package = make_package(Path(scratch, "new/linux-64"), f"new{megabytes}", megabytes)
            rounds = [[seconds_to_add(c, package) for c in channels] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            times = f"{small * 1000:.0f} ms | {large * 1000:.0f} ms"
            print(f"| {megabytes} MB | {times} | {large / small:.2f} |")


if __name__ == "__main__":
    main()
