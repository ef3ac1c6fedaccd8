#!/usr/bin/env python3
"""The compiler of a GPU toolchain. repositories.py fills in its settings."""

import os
import sys

SETTINGS = {}

words = sys.argv[1:]
if SETTINGS["language"] in words:
    source, output, depends = (words[words.index(flag) + 1] for flag in ("-c", "-o", "-MF"))
    command = [*SETTINGS["command"], "-MD", "-MF", depends, "-c", source, "-o", output]
else:
    command = [SETTINGS["compiler"], *words]
os.execv(command[0], command)
