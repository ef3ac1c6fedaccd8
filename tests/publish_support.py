"""What the tests of publishing to a folder and to S3 share."""

import asyncio
import random
import sys
import tempfile
from pathlib import Path

import rattler

from package_support import make_package
from support import ROOT, run
from tensorsmith.channel.folder import Channel, bom_of

NEW = {"alpha", "beta", "gamma", "pure"}


def old_channel(folder):
    make_package(folder, "old", {"old": "old"})
    return folder


def new_channel(folder):
    """Packages in both subdirs, with bills and a wheel."""
    for name, depends in {"alpha": ["pure"], "beta": ["alpha"], "gamma": []}.items():
        contents = random.Random(name).randbytes(200_000)
        bom_of(make_package(folder, name, {name: contents}, depends=depends)).write_text("{}")
    make_package(folder, "pure", {"pure": "pure"}, noarch="generic")
    wheel = folder / "alpha-1.0-py3-none-any.whl"
    wheel.write_text("a wheel")
    Channel(folder).add_wheels("alpha-1.0-0", [wheel])
    return folder


def install_all(channel):
    """Installs every package of a channel, with empty caches, and returns their names."""
    url = channel.as_uri() if isinstance(channel, Path) else channel
    subdirs = [rattler.Subdir("linux-64"), rattler.Subdir("noarch")]

    async def install(folder):
        gateway = rattler.Gateway(folder / "index")
        names = [name.source for name in await gateway.names([url], subdirs)]
        records = await rattler.solve([url], names, gateway, subdirs)
        await rattler.install(records, folder / "env", folder / "packages", show_progress=False)
        assert all((folder / "env" / name).exists() for name in names)
        return set(names)

    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(install(Path(folder)))


def kill_publishes(seed, channel, whole, destinations):
    program = ROOT / "tests/integration/programs/killed_publish.py"
    arguments = [seed, channel, whole, *destinations]
    run(sys.executable, program, *arguments, env={"PYTHONPATH": ROOT / "tools"})
