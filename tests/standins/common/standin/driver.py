#!/usr/bin/env python3
"""The compiler of a GPU toolchain. repositories.py fills in its settings."""

import os
import sys

SETTINGS = {}
# No option of upstream's. With one, a file that takes long is compiled for one GPU of the list.
ONLY = {"--oldest-gpu": slice(None, 1), "--newest-gpu": slice(-1, None)}

words = sys.argv[1:]
if SETTINGS["language"] in words:
    source, output, depends = (words[words.index(flag) + 1] for flag in ("-c", "-o", "-MF"))
    command = SETTINGS["command"]
    for flags in SETTINGS["gpus"][next((ONLY[w] for w in words if w in ONLY), slice(None))]:
        command += flags
    # As in upstream's, few of Bazel's flags reach the GPU's compiler, and -march is not among them.
    for index, word in enumerate(words):
        if word in ("-iquote", "-isystem"):
            command += [*SETTINGS["to_host"], f"{word}{words[index + 1]}"]
        elif word.startswith(("-D", "-U", "-I", "-std=", "-w")) and "redacted" not in word:
            command.append(word)
    command += ["-I.", "-MD", "-MF", depends, "-c", source, "-o", output]
else:
    command = [SETTINGS["compiler"], *words]
os.execv(command[0], command)
