"""Sets the toolchain up on first use, and says how to run commands in it."""

import hashlib
import json
import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tensorsmith import console
from tensorsmith.errors import Refused
from tensorsmith.project import cache_dir
from tensorsmith.toolchain import conda_forge, plugin
from tensorsmith.toolchain.lock import chosen, lock_file, locked_records

# What an activated conda or Python environment of the user's would leak into the toolchain.
FOREIGN_VARIABLES = (
    *("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_SHLVL", "CONDA_EXE", "CONDA_PYTHON_EXE"),
    *("CONDA_BLD_PATH", "CONDA_ROOT", "_CE_", "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV"),
)


@dataclass(frozen=True)
class Toolchain:
    prefix: Path

    @classmethod
    def ready(cls) -> "Toolchain":
        """The toolchain of the chosen lock, installed if it was not."""
        _check_machine()
        name = hashlib.sha256(lock_file().read_bytes()).hexdigest()[:12]
        toolchain = cls(cache_dir() / "toolchains" / name)
        with FileLock(toolchain.prefix.with_suffix(".lock")):
            # The settings are written last, so without them the installation was cut short.
            if not toolchain.condarc.exists():
                console.note(f"Setting up conda-build in {toolchain.prefix}")
                shutil.rmtree(toolchain.prefix, ignore_errors=True)
                conda_forge.install(locked_records(), toolchain.prefix)
            if chosen() != "boa":
                plugin.install(toolchain.prefix)
            toolchain._write_condarc()
        return toolchain

    @property
    def condarc(self) -> Path:
        # conda ignores a CONDARC file of most other names, in silence.
        return self.prefix / "condarc"

    @property
    def environment(self) -> dict[str, str]:
        kept = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN_VARIABLES)}
        return kept | {
            "PATH": os.pathsep.join([str(self.prefix / "bin"), kept.get("PATH", os.defpath)]),
            "CONDARC": str(self.condarc),
            "CONDA_CHANNELS": conda_forge.location(),
            "CONDA_DEFAULT_CHANNELS": conda_forge.location(),  # conda's silent fallback
            "PYTHONNOUSERSITE": "1",
            "PYTHONUTF8": "1",  # a digest must not depend on the locale
            "TENSORSMITH_CACHE": str(cache_dir()),
        }

    def _write_condarc(self) -> None:
        settings = {
            "report_errors": False,
            "register_envs": False,
            "notify_outdated_conda": False,
            "number_channel_notices": 0,
            "conda_build": {
                "root-dir": str(cache_dir() / "conda-bld"),
                "pkg_format": "2",
                "zstd_compression_level": 3,
                # A thread does that, and a script's output then comes out of step with its errors.
                "no_rewrite_stdout_env": "true",
            },
            "anaconda_upload": False,
        }
        text = json.dumps(settings, indent=2)
        if not self.condarc.exists() or self.condarc.read_text() != text:
            self.condarc.write_text(text)


def _check_machine() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Refused("the recipes build on Linux x86-64 only", "Use such a machine or container.")
    if any(character.isspace() for character in str(cache_dir())):
        raise Refused(
            f"conda-build cannot work in {cache_dir()}, as that path has a space",
            "Set TENSORSMITH_CACHE to a folder whose path has none.",
        )
