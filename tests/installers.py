"""conda and micromamba, behind one face, and pixi."""

import json
import signal

from ruamel.yaml import YAML

from support import run, tensorsmith


class Installer:
    def create(self, prefix, channel, *arguments, status=0, env=None):
        """Channels among the arguments come before ours."""
        channels = ["--override-channels", "-c", channel, "-c", "conda-forge"]
        options = ["--yes", "--quiet", "--prefix", prefix, *channels]
        return self.run("create", *arguments, *options, status=status, env=env)

    def solve(self, channel, *arguments, env=None):
        """The packages that would be installed, by name; None if there is no solution."""
        prefix = channel.with_name("never-made")
        result = self.create(
            prefix, channel, "--dry-run", "--json", *arguments, status=None, env=env
        )
        if result.returncode:
            said = result.stdout + result.stderr
            # micromamba 2.9 may crash while it explains a driver that is too old, even for
            # conda-forge's cuda-version alone.
            is_too_old = (env or {}).get("CONDA_OVERRIDE_CUDA", "").startswith("11.")
            has_crashed = is_too_old and result.returncode == -signal.SIGSEGV
            assert has_crashed or "solver_problems" in said or "Unsatisfiable" in said, said
            return None
        return {record["name"]: record for record in json.loads(result.stdout)["actions"]["LINK"]}


class Conda(Installer):
    def run(self, *arguments, **options):
        return tensorsmith("run", "conda", *arguments, **options)


class Micromamba(Installer):
    def __init__(self, prefix):
        self.prefix = prefix

    def run(self, *arguments, env=None, **options):
        private = ["--no-rc", "--root-prefix", self.prefix / "root"]
        if priority := (env or {}).get("CONDA_CHANNEL_PRIORITY"):  # which it would ignore
            env = env | {"MAMBA_CHANNEL_PRIORITY": priority}
        return run(self.prefix / "bin/micromamba", *private, *arguments, env=env, **options)


class Pixi:
    """It solves for the machine that a manifest describes, and has only strict priority."""

    def __init__(self, prefix):
        self.prefix = prefix

    def run(self, *arguments, **options):
        home = {"PIXI_HOME": self.prefix / "home", "PIXI_CACHE_DIR": self.prefix / "cache"}
        return run(self.prefix / "bin/pixi", *arguments, env=home, **options)

    def lock(self, folder):
        """The stems of the packages in the default environment; None if there is no solution."""
        result = self.run("lock", cwd=folder, status=None)
        if result.returncode:
            assert "Cannot solve the request" in result.stderr, result.stderr
            return None
        lock = YAML(typ="safe").load(folder / "pixi.lock")
        entries = lock["environments"]["default"]["packages"]["linux-64"]
        return [entry["conda"].rpartition("/")[2].removesuffix(".conda") for entry in entries]
