"""The toolchain's lock. `python -m tensorsmith.toolchain.lock` solves it anew."""

from dataclasses import astuple, dataclass
from pathlib import Path

import rattler

from tensorsmith.errors import Failed
from tensorsmith.toolchain import conda_forge

LOCK_FILE = Path(__file__).with_name("toolchain.lock")

# boa, which gives `conda mambabuild`, does not install beside a later conda-build.
SPECS = [
    "python 3.11.*",
    "conda 24.11.*",
    "conda-build 24.5.*",
    "boa 0.17.*",
    "conda-smithy",
    "pip",
]


@dataclass(frozen=True, order=True)
class Locked:
    channel: str
    name: str
    version: str
    build: str
    sha256: str

    @classmethod
    def of(cls, record: rattler.RepoDataRecord) -> "Locked":
        sha256 = (record.sha256 or b"").hex()
        return cls(
            "conda-forge", record.name.normalized, str(record.version), str(record.build), sha256
        )


def read_lock() -> list[Locked]:
    lines = LOCK_FILE.read_text().splitlines()
    return [Locked(*line.split()) for line in lines if not line.startswith("#")]


def locked_records() -> list[rattler.RepoDataRecord]:
    """Looks the locked files up without solving, as conda-forge patches requirements later on."""
    lock = read_lock()
    found = conda_forge.find([f"{entry.name} =={entry.version}" for entry in lock])
    offered = {Locked.of(record): record for record in found}
    for entry in lock:
        if entry not in offered:
            raise Failed(
                f"conda-forge has no {entry.name} {entry.version} {entry.build} "
                "with the SHA-256 that the toolchain's lock gives",
                "If you use a mirror, check that it is complete.",
            )
    return [offered[entry] for entry in lock]


def write_lock() -> None:
    # The oldest glibc that conda-forge builds for, so that the toolchain runs on any cluster.
    machine = conda_forge.ANY_MACHINE | {"__glibc": ("2.17", "0")}
    lock = sorted(map(Locked.of, conda_forge.solve(SPECS, machine=machine)))
    lines = ["# channel, package, version, build, SHA-256", *(" ".join(astuple(e)) for e in lock)]
    LOCK_FILE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write_lock()
