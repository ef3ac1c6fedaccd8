"""Keeps a mirror's credentials out of logs and messages."""

import re


def redact(text: str) -> str:
    """Hides each URL's name and password, and the /t/TOKEN of a conda channel's."""
    text = re.sub(r"://[^/\s]+@", "://***@", text)
    return re.sub(r"(https?://[^/\s]+/t/)[\w-]+", r"\1***", text)
