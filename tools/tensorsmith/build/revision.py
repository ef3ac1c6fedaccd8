"""Decides whether a channel holds a build already, and if not, which revision comes next."""

import re
from collections.abc import Callable, Collection

from tensorsmith.errors import Refused
from tensorsmith.recipes.outputs import DIGEST_AND_NUMBER, Package
from tensorsmith.recipes.pins import REVISIONS


def revision_of(outputs: Callable[[int], list[Package]], present: Collection[str]) -> int:
    """The newest revision in a channel if it is this very build, whole; else the one after it.

    An older revision with the right digest will not do: the solver would pass it over.
    """
    lead, *_ = packages = outputs(0)
    series, first, _ = re.split(f"{DIGEST_AND_NUMBER}$", str(lead))
    # An earlier revision may have had only some of these names.
    alike = (str(package) for package in packages if package.build_string == lead.build_string)
    starts = (re.escape(re.sub(f"{DIGEST_AND_NUMBER}$", "", stem)) for stem in alike)
    pattern = re.compile(f"(?:{'|'.join(starts)}){DIGEST_AND_NUMBER}")
    numbers = (int(match[1]) for stem in present if (match := pattern.fullmatch(stem)))
    taken = [number - int(first) for number in numbers if 0 <= number - int(first) < REVISIONS]
    if not taken:
        return 0
    newest = max(taken)
    if all(str(package) in present for package in outputs(newest)):
        return newest
    if newest + 1 == REVISIONS:
        raise Refused(
            f"the channel has used all {REVISIONS} revisions of {series}*", "Start a new channel."
        )
    return newest + 1
