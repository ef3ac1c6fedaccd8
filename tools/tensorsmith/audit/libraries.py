"""The part of the audit that `build` runs on each package: its libraries must all load.

conda-build's check of this takes minutes on TensorFlow.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tensorsmith.audit.environment import Store
from tensorsmith.audit.findings import REMEDIES, Damaged, Finding
from tensorsmith.audit.linking import Linking
from tensorsmith.audit.package import Listing
from tensorsmith.errors import Failed
from tensorsmith.recipes.outputs import Package
from tensorsmith.toolchain import conda_forge

PROBLEMS_SHOWN = 10


def check_libraries(
    package: Package,
    file: Path,
    channels: Sequence[Path],
    prefix: Path,
    machine: Mapping[str, tuple[str, str]] = conda_forge.ANY_MACHINE,
) -> None:
    """Checks the package beside its dependencies and nothing else, with `prefix` to work in."""
    store = Store(prefix, channels)
    try:
        listing = Listing.read(file)
        if not listing.sizes:
            return
        environment = store.environment(conda_forge.solve([package.spec], channels, machine))
        linking = Linking(environment.packages[package.name], environment, listing.placeholders)
        problems, stacks = list(linking.libraries()), list(linking.stacks())
    except Damaged as error:
        raise Failed(f"cannot check {package}: {error}", REMEDIES["index"]) from None
    finally:
        store.close()
    if problems:
        raise _failure(
            f"{package.name} needs libraries that its dependencies and run paths do not give",
            problems,
        )
    if stacks:
        raise _failure(f"{package.name} holds libraries that a newer glibc cannot load", stacks)


def _failure(cause: str, problems: Sequence[Finding]) -> Failed:
    shown = "".join(f"\n  {problem}" for problem in problems[:PROBLEMS_SHOWN])
    return Failed(f"{cause} ({len(problems)} in all):{shown}", REMEDIES[problems[0].check])
