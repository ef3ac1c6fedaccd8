"""Applies the environment's run-time settings at `import tensorflow`, activated or not.

Each file in etc/tensorflow/settings.d is a JSON object with any of these keys:

    when         variables, each with the values that switch the file on
    environment  variables to set. One that is already set is left alone
    plugins      libraries to load, relative to site-packages
"""

from __future__ import annotations

import json
import os
import warnings
from pathlib import Path

SITE_PACKAGES = Path(__file__).parents[1]


def apply(folder: Path | None = None) -> list[str]:
    """Sets the variables, and returns the plug-ins to load once TensorFlow itself has loaded."""
    folder = folder or SITE_PACKAGES / "../../../etc/tensorflow/settings.d"
    plugins = []
    for path in sorted(folder.resolve().glob("*.json")):
        try:
            plugins += _apply(json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError, AttributeError) as error:
            warnings.warn(f"Ignoring {path}: {error}. Correct or delete it.", stacklevel=2)
    return plugins


def _apply(settings: dict[str, dict[str, object]]) -> list[str]:
    for name, values in settings.get("when", {}).items():
        accepted = values if isinstance(values, list) else [values]
        if os.environ.get(name, "").lower() not in [str(value).lower() for value in accepted]:
            return []
    plugins = [str(SITE_PACKAGES / plugin) for plugin in settings.get("plugins", [])]
    for name, value in settings.get("environment", {}).items():
        os.environ.setdefault(name, str(value))
    return plugins
