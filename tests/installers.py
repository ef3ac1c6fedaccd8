"""conda and micromamba, behind one face."""

import json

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
            assert "solver_problems" in said or "Unsatisfiable" in said, said
            return None
        return {record["name"]: record for record in json.loads(result.stdout)["actions"]["LINK"]}


class Conda(Installer):
    def run(self, *arguments, **options):
        return tensorsmith("run", "conda", *arguments, **options)


class Micromamba(Installer):
    def __init__(self, prefix):
        self.prefix = prefix

    def run(self, *arguments, **options):
        private = ["--no-rc", "--root-prefix", self.prefix / "root"]
        return run(self.prefix / "bin/micromamba", *private, *arguments, **options)
