"""Looks through a package for paths of the machine that built it, and for secrets."""

import base64
import hashlib
import json
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tensorsmith.audit.archive import Blob
from tensorsmith.audit.findings import Check, Damaged, Finding
from tensorsmith.audit.package import Listing, Unpacked
from tensorsmith.project import cache_dir

CHUNK, MARGIN = 8 << 20, 4096
PATH_CHARACTERS = rb"[\w./+%~-]"
# conda-build writes these itself, so any path in them is one of the build machine.
GENERATED = ("info/about.json", "info/recipe/meta.yaml", "info/recipe/conda_build_config.yaml")
PLACEHOLDER_LISTS = ("info/has_prefix", "info/paths.json")
ANY_PATH = re.compile(
    rb"""(?m)(?:^\s*(?:[#-] |"?[\w-]+"?: )?|^\s*- (?!ROCM_ROOT=)\w+=)['"]?"""
    rb"(?:file://)?(/(?!usr/|etc/|dev/|bin/|lib(?:64)?/)[\w.%-]+/" + PATH_CHARACTERS + rb"*)"
)
SECRET_VARIABLE = re.compile("TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY")
MIN_SECRET_LENGTH = 12


@dataclass(frozen=True)
class Sign:
    """Text that should not be there. Looking for `start` is far quicker than for a pattern."""

    check: Check
    start: bytes
    rest: bytes = b""
    what: str = ""
    may_be_upstreams: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile(re.escape(self.start) + self.rest)


def _secret(what: str, start: bytes, rest: bytes) -> Sign:
    return Sign("secret", start, rest, what, may_be_upstreams=True)


SECRETS = (
    _secret("a private key", b"PRIVATE KEY-----", rb"(?:\s|\\[rn]|[\w-]+: .*)+[A-Za-z0-9+/]{40}"),
    _secret("an AWS access key", b"AKIA", rb"(?<!\wAKIA)[A-Z2-7]{16}(?<!EXAMPLE)\b"),
    _secret("a GitHub token", b"gh", rb"(?<!\wgh)[pousr]_[A-Za-z0-9]{36}\b"),
    _secret("a GitHub token", b"github_pat_", rb"\w{80}"),
    _secret("a PyPI token", b"pypi-AgE", rb"[\w-]{50}"),
    _secret("an authorization header", b"uthorization", rb"[=:] ?(?:Bearer|Basic) [\w.+/=-]{20}"),
    _secret(
        "a URL with a password or a token",
        b"://",
        rb"(?:[\w.%+-]*:(?!(?i:pass|password|passwd|pwd|secret|token|%s|x+)@)[\w.%+~!=-]+@\w"
        rb"|[\w-]{20,}@\w|[\w.:-]+/t/\w\w-[0-9a-f]{8}-[0-9a-f-]{27}/)",
    ),
)


class Leaks:
    def __init__(self, package: Unpacked, listing: Listing) -> None:
        self._package = package
        self._listing = listing
        self._signs = [*self._build_paths(), *SECRETS, *_own_secrets()]

    def findings(self) -> Iterator[Finding]:
        for path, file in (self._package.info_files | self._package.files).items():
            found: dict[Check, str] = {}
            for text, core in self._pieces(path, file):
                for sign in self._signs:
                    if (
                        sign.check not in found
                        and (at := text.find(sign.start, core.start)) >= 0
                        and (match := sign.pattern.search(text, at))
                        and match.start() in core
                        and not (sign.may_be_upstreams and self._is_upstreams(path))
                    ):
                        found[sign.check] = sign.what or _path_around(text, match.start())
                if path in GENERATED and (match := ANY_PATH.search(text)):
                    found.setdefault("path", _path_around(text, match.start(1)))
            for check, what in found.items():
                yield Finding(self._package.stem, check, path, f"holds {what}")

    def _build_paths(self) -> Iterator[Sign]:
        """Ours only: upstream's wheels and conda-forge's static libraries hold their makers'."""
        recipe = self._listing.index.get("name")
        with suppress(ValueError, LookupError, TypeError):
            about = json.loads(self._package.info("about.json") or "")
            recipe = about["extra"]["parent_recipe"]["name"]
        yield Sign("path", f"/{recipe}_".encode(), rb"\d{13}\b")  # conda-build's folder
        yield Sign("path", b"/tensorsmith-work/")
        yield Sign("path", b"/.cache/tensorsmith/", rb"(?<=\w.{20})")
        folders = {str(cache_dir()), *map(posixpath.dirname, self._listing.placeholders.values())}
        for folder in folders:
            if folder.count("/") > 2:  # anyone's files may name /tmp or /var/cache
                yield Sign("path", os.fsencode(f"{folder}/"))

    def _pieces(self, path: str, file: Blob) -> Iterator[tuple[bytes, range]]:
        """The file, in pieces that overlap, each with the part of it that no other has."""
        placeholders = self._listing.placeholders
        if path in PLACEHOLDER_LISTS:
            replaced = set(placeholders.values())
        else:
            replaced = {placeholders[path]} if path in placeholders else set()
        parts = [range(file.size)]
        with suppress(Damaged):
            if binary := self._package.binary(path):
                parts = binary.data
        for part in parts:
            for start in part[::CHUNK]:
                size, before = min(CHUNK, part.stop - start), min(MARGIN, start)
                text = file.read(start - before, before + size + MARGIN)
                for placeholder in map(str.encode, replaced):
                    text = text.replace(placeholder, bytes(len(placeholder)))
                yield text, range(before, before + size)

    def _is_upstreams(self, path: str) -> bool:
        """Whether a file came from a pinned wheel, whose test keys are public."""
        build = str(self._listing.index.get("build")).split("_")
        if "wheel" not in build or "own" in build or path.startswith("info/"):
            return False
        with suppress(Damaged):
            if self._package.binary(path):
                return True  # its run path was changed, and so was its checksum
        source = re.sub(r"__pycache__/([^/.]+)\.[^/]+\.pyc$", r"\1.py", path)
        if source not in self._package.files:
            return False
        digest = hashlib.sha256(self._package.files[source].read()).digest()
        return base64.urlsafe_b64encode(digest).rstrip(b"=") in self._wheel_records

    @cached_property
    def _wheel_records(self) -> bytes:
        files = self._package.files
        return b"".join(files[path].read() for path in files if path.endswith(".dist-info/RECORD"))


def _own_secrets() -> Iterator[Sign]:
    for name, value in os.environ.items():
        is_long = len(value) >= MIN_SECRET_LENGTH
        if SECRET_VARIABLE.search(name.upper()) and is_long and not value.startswith("/"):
            yield Sign("secret", os.fsencode(value), what=f"the value of ${name}")


def _path_around(text: bytes, position: int) -> str:
    run = re.compile(PATH_CHARACTERS + rb"*")
    before = run.findall(text[max(0, position - 100) : position][::-1])[0][::-1]
    after = run.findall(text[position : position + 100])[0]
    return "the build machine's path " + re.sub("^/+", "/", (before + after).decode())
