"""Tiny packages in the shape of a TensorFlow channel, and of a conda-forge for it."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from package_support import edit_index, make_package
from support import tensorsmith

PLACEHOLDER = "/opt/" + "placeholder" * 20
OLD, NEW = (f"cpu_wheel_clang18_py311_h012345678{n}_{n}" for n in (1, 2))
CPUS = {"x86_64_v3": "3", "zen3": "3", "zen4": "4"}


@dataclass(frozen=True)
class World:
    lab: Path
    forge: Path

    def run(self, command, *words, channel=None, forge=None, status=0):
        env = {"TENSORSMITH_CONDA_FORGE": forge or self.forge.as_uri()}
        where = ["--channel", channel or self.lab] if command != "audit" else []
        return tensorsmith(command, *words, *where, cwd=self.lab.parent, env=env, status=status)


def make_world(folder):
    """`train` prints the revision of tensorflow-base, and the prefix that it was installed in."""
    lab, forge = folder / "lab", folder / "forge"
    python = {"bin/python": f'#!/bin/sh\nexec {sys.executable} "$@"\n'}
    make_package(forge, "python", python, version="3.11.9")
    make_package(forge, "pip", depends=["python"])
    for version in ("1.26.4", "2.1.0"):
        make_package(forge, "numpy", {"share/numpy": version}, version=version)
    notebook = make_package(forge, "ipy.lab", {"share/lab": ""}, noarch="generic", depends=["gone"])
    edit_index(forge, "noarch", {notebook.name: {"depends": ["numpy >=1.26"]}})
    make_package(forge, "unasked", {"share/unasked": ""})

    make_package(lab, "tensorflow-abi", version="2.20.0.clang18")
    for number, build in enumerate((OLD, NEW), 1):
        make_tensorflow(lab, build, number, ["python 3.11.*", "numpy"])
    return World(lab, forge)


def make_tensorflow(lab, build, number, depends, chooser="tensorflow-cpu"):
    train = f'#!/bin/sh\necho "{number} in {PLACEHOLDER}"\n'
    fields = {"version": "2.20.0", "build": build, "build_number": number}
    files = {"bin/train": train}
    make_package(lab, "tensorflow-base", files, placeholder=PLACEHOLDER, depends=depends, **fields)
    make_package(lab, chooser, depends=[f"tensorflow-base 2.20.0 {build}"], **fields)


def add_avx2(lab):
    build = "avx2_source_clang18_py311_h0123456789_3000"
    make_tensorflow(lab, build, 3000, ["python 3.11.*", "tensorsmith-cpu-level >=3"])
    for cpu, level in CPUS.items():
        depends = [f"__archspec 1.* {cpu}"]
        make_package(lab, "tensorsmith-cpu-level", version=level, build=cpu, depends=depends)


def listed(channel):
    """The records of its index, by file name."""
    indexes = (json.loads(path.read_text()) for path in channel.glob("*/repodata.json"))
    return {name: fields for index in indexes for name, fields in index["packages.conda"].items()}
