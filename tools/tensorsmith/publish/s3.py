"""A bucket to publish to. Every write is conditional, so there is no lock for a kill to leave."""

import os
import random
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from aiohttp import ClientError as ConnectionLost
from botocore import exceptions
from s3fs import S3FileSystem

from tensorsmith.errors import Failed, Refused, TensorsmithError
from tensorsmith.publish.destination import Change, Destination
from tensorsmith.redaction import redact

CONTENT_TYPES = {
    ".json": "application/json",
    ".html": "text/html; charset=utf-8",
    "": "text/plain; charset=utf-8",
}
LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "412", "409")
RACES = 30
PART_SIZE = 16 << 20
CREDENTIALS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID")
AGAIN = "What was published is intact, and another run goes on from there."


class Bucket(Destination):
    """The endpoint and the credentials are those that AWS's own tools would take."""

    def __init__(self, root: str) -> None:
        files = S3FileSystem(
            use_listings_cache=False,
            skip_instance_cache=True,
            max_concurrency=4,
            # s3fs tries five times by itself.
            config_kwargs={"read_timeout": 120, "retries": {"total_max_attempts": 2}},
        )
        super().__init__(f"s3://{root}", files, root)

    @contextmanager
    def session(self) -> Iterator[None]:
        try:
            # Elsewhere a missing bucket looks like a missing file.
            bucket, _, prefix = self._place("").partition("/")
            self._files.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=1)
            yield
        except (OSError, ValueError, ConnectionLost, exceptions.BotoCoreError) as error:
            if isinstance(error, OSError) and error.filename:  # a file of this machine
                raise
            raise self._explained(error) from None

    def check_writes(self) -> None:
        """Some servers accept a condition and ignore it."""
        path = f".probe-{uuid.uuid4().hex}"
        if self._write(path, b"", IfMatch=f'"{"0" * 32}"'):
            self.remove(path)
            raise Refused(
                f"the server of {self.name} ignores If-Match, so two publishes could lose packages",
                "Upgrade it, or publish to a folder and copy that, with the index last.",
            )

    def create(self, path: str, file: Path) -> bool:
        for attempt in range(RACES):
            try:
                self._files.put_file(
                    str(file), self._place(path), chunksize=PART_SIZE, mode="create"
                )
            except OSError as error:
                if _code(error) not in LOST_RACE:
                    raise
                if self._files.isfile(self._place(path)):
                    return False
                _back_off(attempt)  # the other upload is still under way
            else:
                return True
        raise self._too_busy(path)

    def update(self, path: str, change: Change) -> None:
        for attempt in range(RACES):
            # The tag is read first, so contents that are newer than it fail the condition.
            try:
                condition = {"IfMatch": self._files.info(self._place(path))["ETag"]}
            except FileNotFoundError:
                condition = {"IfNoneMatch": "*"}
            old = self.read(path)
            new = change(old)
            if new == old or self._write(path, new, **condition):
                return
            _back_off(attempt)
        raise self._too_busy(path)

    def read(self, path: str) -> bytes | None:
        try:
            # One request, so that all of it comes from one version of the file.
            return bytes(self._files.cat_file(self._place(path), max_concurrency=1))
        except FileNotFoundError:
            return None

    def _write(self, path: str, contents: bytes, **condition: str) -> bool:
        """Says whether the condition held."""
        bucket, _, key = self._place(path).partition("/")
        kind = CONTENT_TYPES.get(PurePosixPath(path).suffix, "application/octet-stream")
        headers = {"ContentType": kind, "CacheControl": "no-cache", **condition}
        try:
            self._files.call_s3("put_object", Bucket=bucket, Key=key, Body=contents, **headers)
        except OSError as error:
            if _code(error) not in (*LOST_RACE, "NoSuchKey"):
                raise
            return False
        return True

    def _too_busy(self, path: str) -> Failed:
        return Failed(f"others kept changing {self.name}/{path}", f"Run this again. {AGAIN}")

    def _explained(self, error: Exception) -> TensorsmithError:
        said, code = _without_secrets(" ".join(str(error).split())), _code(error)
        settings = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
        if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
            return Refused(f"there are no credentials for {self.name}", f"Set {settings}.")
        if isinstance(error, PermissionError):
            return Failed(
                f"{self.name} refused the credentials ({code}: {said})",
                f"Check {settings}. They must be able to list, read and write there.",
            )
        if code == "NoSuchBucket":
            return Failed(
                f"the bucket of {self.name} does not exist",
                "Create it, or check its name and AWS_ENDPOINT_URL.",
            )
        lost = (ConnectionLost, ConnectionError, TimeoutError)
        if isinstance(error, (*lost, exceptions.ConnectionError, exceptions.HTTPClientError)):
            return Failed(
                f"the connection to {self.name} failed ({said})",
                f"Check the network and AWS_ENDPOINT_URL. {AGAIN}",
            )
        return Failed(
            f"cannot publish to {self.name} ({said})",
            f"Check the server, and the AWS_* variables. {AGAIN}",
        )


def _code(error: Exception) -> str | None:
    """S3's name for an error, which s3fs keeps as the cause of its own."""
    response = getattr(error.__cause__, "response", None) or {}
    code: str | None = response.get("Error", {}).get("Code")
    return code


def _back_off(attempt: int) -> None:
    time.sleep(random.uniform(0, min(0.05 * 2**attempt, 3)))


def _without_secrets(text: str) -> str:
    for value in (os.environ.get(name, "").strip() for name in CREDENTIALS):
        text = text.replace(value, "***") if value else text
    return redact(text)
