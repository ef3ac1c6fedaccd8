"""Tiny packages and channels, made in milliseconds and without conda-build."""

import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path, PurePosixPath

SUBDIRS = ("linux-64", "noarch")


class Link(str):
    """A symbolic link's target, in place of a file's contents."""


def make_package(channel, name, files=None, *, info=None, placeholder=None, platform=None, **index):
    """Writes a .conda file in `channel`, lists it in the index, and returns its path.

    `files` and `info` map paths to text, bytes, a Path to copy, or a Link. Files that hold
    `placeholder` are marked as conda-build marks them. The rest goes into index.json.
    """
    subdir = platform or ("noarch" if "noarch" in index else "linux-64")
    defaults = {"version": "1.0", "build": "0", "build_number": 0, "depends": [], "subdir": subdir}
    index = {"name": name, **defaults, **index}
    files = {path: _contents(data) for path, data in (files or {}).items()}
    paths = [_entry(path, data, placeholder) for path, data in files.items()]
    info = {
        "index.json": json.dumps(index),
        "paths.json": json.dumps({"paths": paths, "paths_version": 1}),
        "about.json": "{}",
    } | (info or {})

    stem = f"{name}-{index['version']}-{index['build']}"
    file = channel / subdir / f"{stem}.conda"
    file.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(file, "w") as archive:
        for member, data in {
            "metadata.json": '{"conda_pkg_format_version": 2}',
            f"pkg-{stem}.tar.zst": _zstd(_tar(files)),
            f"info-{stem}.tar.zst": _zstd(_tar({f"info/{k}": v for k, v in info.items()})),
        }.items():
            archive.writestr(zipfile.ZipInfo(member), data)
    data = file.read_bytes()
    sums = {kind: hashlib.new(kind, data).hexdigest() for kind in ("md5", "sha256")}
    make_channel(channel, subdir)
    edit_index(channel, subdir, {file.name: index | sums | {"size": len(data)}})
    return file


def make_channel(channel, *more):
    """Gives each subdir an empty index, if it has none."""
    for subdir in (*SUBDIRS, *more):
        path = channel / subdir / "repodata.json"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            empty = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
            path.write_text(json.dumps(empty))
    return channel


def edit_index(channel, subdir, changes):
    """Sets fields of the index's records, by file name."""
    path = channel / subdir / "repodata.json"
    index = json.loads(path.read_text())
    for name, fields in changes.items():
        index["packages.conda"].setdefault(name, {}).update(fields)
    path.write_text(json.dumps(index))


def indexed(channel):
    """The paths that the channel's index lists."""
    return {
        PurePosixPath(index.parent.name, name).as_posix()
        for index in channel.glob("*/repodata.json")
        for name in json.loads(index.read_text())["packages.conda"]
    }


def _contents(data):
    if isinstance(data, Path):
        return data.read_bytes()
    return data if isinstance(data, Link | bytes) else data.encode()


def _entry(path, data, placeholder):
    if isinstance(data, Link):
        return {"_path": path, "path_type": "softlink"}
    entry = {"_path": path, "path_type": "hardlink", "size_in_bytes": len(data)}
    if placeholder and placeholder.encode() in data:
        entry |= {"prefix_placeholder": placeholder, "file_mode": "text"}
    return entry | {"sha256": hashlib.sha256(data).hexdigest()}


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, data in files.items():
            member, data = tarfile.TarInfo(path), _contents(data)
            if isinstance(data, Link):
                member.type, member.linkname, data = tarfile.SYMTYPE, str(data), b""
            member.size, member.mode = len(data), 0o755 if data.startswith(b"#!") else 0o644
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def _zstd(data, block=1 << 17):
    """A Zstandard frame of raw blocks (RFC 8878), so a package is as large as a test makes it."""
    frame = [b"\x28\xb5\x2f\xfd\x00\x38"]
    for start in range(0, len(data), block):
        chunk, is_last = data[start : start + block], start + block >= len(data)
        frame += [(len(chunk) << 3 | is_last).to_bytes(3, "little"), chunk]
    return b"".join(frame)
