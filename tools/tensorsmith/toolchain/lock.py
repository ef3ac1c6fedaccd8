"""The toolchains' locks. `python -m tensorsmith.toolchain.lock` solves the chosen one anew."""

import os
from dataclasses import astuple, dataclass
from pathlib import Path

import rattler

from tensorsmith.errors import Failed, Refused
from tensorsmith.toolchain import conda_forge

# boa, which gives `conda mambabuild`, does not install beside a later conda-build.
SPECS = {
    "boa": ["conda 24.11.*", "conda-build 24.5.*", "boa 0.17.*"],
    "latest": ["conda-build >=26"],
}
COMMON_SPECS = ["python 3.11.*", "conda-smithy", "pip"]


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


def chosen() -> str:
    name = os.environ.get("TENSORSMITH_TOOLCHAIN", "").strip().lower() or "boa"
    if name not in SPECS:
        raise Refused(
            f"unknown toolchain {name!r}", f"Set TENSORSMITH_TOOLCHAIN to {' or '.join(SPECS)}."
        )
    return name


def lock_file() -> Path:
    return Path(__file__).with_name(f"{chosen()}.lock")


def read_lock() -> list[Locked]:
    lines = lock_file().read_text().splitlines()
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
    records = conda_forge.solve([*SPECS[chosen()], *COMMON_SPECS], machine=machine)
    lock = sorted(map(Locked.of, records))
    lines = ["# channel, package, version, build, SHA-256", *(" ".join(astuple(e)) for e in lock)]
    lock_file().write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write_lock()
