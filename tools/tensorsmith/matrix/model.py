"""The contents of matrix.yaml, and the rules for which builds exist."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

Axis = Literal["tf", "flavor", "python", "origin"]
AXES: tuple[Axis, ...] = ("tf", "flavor", "python", "origin")
AXIS_NOUNS: Mapping[Axis, str] = {
    "tf": "TensorFlow line",
    "flavor": "flavor",
    "python": "Python",
    "origin": "origin",
}
# Both in the solver's order of preference, best last for origins and first for devices.
ORIGINS = ("wheel", "source")
DEVICES = ("cuda", "cpu", "rocm")


@dataclass(frozen=True)
class Build:
    """One run of conda-build. An axis that the recipe lacks is None."""

    recipe: str
    tf: str
    flavor: str | None
    python: str | None
    origin: str

    def __getitem__(self, axis: Axis) -> str | None:
        value: str | None = getattr(self, axis)
        return value

    def __str__(self) -> str:
        python = self.python and "py" + self.python.replace(".", "")
        return "-".join(filter(None, (self.recipe, self.tf, self.flavor, python, self.origin)))

    @property
    def variant(self) -> dict[str, str]:
        """The variant keys that choose this build in its recipe."""
        return {axis: value for axis in AXES if (value := self[axis])}


@dataclass(frozen=True)
class Flavor:
    device: str
    rank: int
    march: str
    gpu_archs: tuple[str, ...]


@dataclass(frozen=True)
class Line:
    pythons: tuple[str, ...]
    clang: int


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    flavor: str | None
    sha256: Mapping[str, str]  # by Python

    def python_for(self, build: Build) -> str | None:
        """The Python whose wheel a build takes, if it is pinned. With no such axis, the first."""
        return next((python for python in self.sha256 if build.python in (None, python)), None)


@dataclass(frozen=True)
class Release:
    """What a recipe packages for one TensorFlow line."""

    version: str
    glibc: str
    requires: tuple[str, ...]  # to run
    host: tuple[str, ...]  # to build against
    wheels: tuple[Wheel, ...]

    def wheels_for(self, flavor: str | None) -> list[Wheel]:
        return [wheel for wheel in self.wheels if wheel.flavor in (None, flavor)]


@dataclass(frozen=True)
class Recipe:
    axes: tuple[Axis, ...]
    origins: Mapping[str, tuple[str | None, ...]]  # the flavors that each origin can give
    needs: tuple[str, ...]
    releases: Mapping[str, Release]  # by line
    default: bool  # whether `build` makes it with no recipe named


@dataclass(frozen=True)
class Refusal:
    when: Mapping[str, tuple[str, ...]]  # values by axis, or by "recipe"
    reason: str

    def matches(self, build: Build) -> bool:
        return all(getattr(build, key) in values for key, values in self.when.items())


@dataclass(frozen=True)
class Matrix:
    defaults: Mapping[Axis, str]
    values: Mapping[Axis, tuple[str, ...]]  # all that each axis can take, in order
    flavors: Mapping[str, Flavor]
    cpu_levels: Mapping[str, int]  # the x86-64 level of each CPU, by its __archspec name
    lines: Mapping[str, Line]
    recipes: Mapping[str, Recipe]  # each after those that it needs
    refusals: tuple[Refusal, ...]

    @cached_property
    def builds(self) -> Mapping[str, tuple[Build, ...]]:
        """The builds that can exist, by recipe."""
        return {
            name: tuple(build for build in self.combinations(name) if not self.why_not(build))
            for name in self.recipes
        }

    def combinations(self, name: str) -> Iterator[Build]:
        """Every combination of a recipe's axes, whether it can exist or not."""
        axes = self.recipes[name].axes
        flavors = self.values["flavor"] if "flavor" in axes else (None,)
        pythons = self.values["python"] if "python" in axes else (None,)
        for values in product(self.values["tf"], flavors, pythons, ORIGINS):
            yield Build(name, *values)

    def declared_reason(self, build: Build) -> str | None:
        """The reason that matrix.yaml gives against a build, if it gives one."""
        return next((rule.reason for rule in self.refusals if rule.matches(build)), None)

    def why_not(self, build: Build) -> str | None:
        """Why a build cannot exist, or None if it can."""
        if reason := self.declared_reason(build):
            return reason
        recipe, line = self.recipes[build.recipe], self.lines[build.tf]
        if build.python and build.python not in line.pythons:
            return f"TensorFlow {build.tf} supports Python {', '.join(line.pythons)}"
        if build.origin not in recipe.origins:
            return f"the {build.recipe} recipe has no {build.origin} build"
        if build.flavor not in recipe.origins[build.origin]:
            return f"the {build.recipe} recipe has no {build.origin} build of flavor {build.flavor}"
        if build.tf not in recipe.releases:
            return f"matrix.yaml lists no release of {build.recipe} for line {build.tf}"
        if build.origin == "wheel":
            wheels = recipe.releases[build.tf].wheels_for(build.flavor)
            if not wheels:
                return "matrix.yaml pins no wheel for it"
            for wheel in wheels:
                if not wheel.python_for(build):
                    return f"matrix.yaml pins no {wheel.name} wheel for Python {build.python}"
        for needed in recipe.needs:
            if all(self.why_not(other) for other in self.providers(needed, build)):
                return f"it needs {needed}, which has no build for that line and Python"
        return None

    def providers(self, needed: str, build: Build) -> Iterator[Build]:
        """The combinations of the recipe `needed` that a build could be installed beside."""
        return (other for other in self.combinations(needed) if serves(other, build))


def serves(provider: Build, build: Build) -> bool:
    """Whether two builds agree on line and Python. One ABI serves every flavor and origin."""
    either_python = None in (provider.python, build.python)
    return provider.tf == build.tf and (either_python or provider.python == build.python)
