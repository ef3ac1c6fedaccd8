#!/usr/bin/env python3
"""The compiler of a GPU toolchain. repositories.py fills in its settings."""

import os
import sys
from pathlib import Path

SETTINGS = {}

words = sys.argv[1:]
if SETTINGS["language"] in words:
    source, output, depends = (words[words.index(flag) + 1] for flag in ("-c", "-o", "-MF"))
    Path(depends).write_text(f"{output}: {source}\n")
    command = [*SETTINGS["command"], "-c", source, "-o", output]
else:
    command = [SETTINGS["compiler"], *words]
os.execv(command[0], command)
