"""Adds a release line: its wheels, requirements and patches, and a list of what is left to do."""

import json
import re
from collections.abc import Iterator, Sequence

from packaging.utils import canonicalize_name

from tensorsmith import console
from tensorsmith.errors import Failed, Refused
from tensorsmith.inputs.wheel import read_wheel
from tensorsmith.matrix.model import TENSORFLOW, Build, Matrix
from tensorsmith.matrix.selection import default_build
from tensorsmith.project import Project
from tensorsmith.recipes.rerender import stale_files
from tensorsmith.recipes.series import name_in
from tensorsmith.toolchain import conda_forge
from tensorsmith.upkeep import index, patches, releases, requirements
from tensorsmith.upkeep.editing import Draft, Drafts, children, save
from tensorsmith.upkeep.releases import NewRelease, Wheels, all_requirements, any_of, nearest
from tensorsmith.upkeep.requirements import Wanted


def add_line(project: Project, line: str) -> None:
    if TENSORFLOW not in project.listed.recipes:
        raise Refused(f"matrix.yaml has no recipe {TENSORFLOW}", "Add the line by hand.")
    stale_files(project)  # which refuses a broken patch list now, and not after the downloads
    bump = _Bump(project, line)
    bump.add_tensorflow()
    for name, recipe in project.listed.recipes.items():
        if name != TENSORFLOW and "tf" in recipe.axes:
            bump.add_extension(name)
    matrix = bump.drafts.as_matrix()
    left = [*bump.left, *_unsolvable(matrix, line), *_missing_builds(matrix, line)]
    left += [
        f"{name}: each Python has its own copy of the libraries. recipes/{name}/README.md says how "
        "to share them."
        for name in bump.added
        if any(map(matrix.shares_libraries, matrix.builds[name]))
    ]
    left += [
        f"{name}: its default build is now {build}. To keep the old one, give it `defaults`."
        for name in bump.added
        if (build := default_build(matrix, name)) != default_build(project.listed, name)
    ]
    save(project.root, [*bump.drafts.changed, *bump.patch_lists])
    print(f"\nAdded line {line}:")
    for name, release in bump.added.items():
        for wheels in release.wheels:
            print(f"  {name}: {any_of(wheels).name} {release.version}, Python {', '.join(wheels)}")
    print("\nLeft for you:")
    for text in (
        *left,
        f"Run `tensorsmith build --tf {line}`, and add the line to docs/matrix.md.",
    ):
        print(f"- {text}")


class _Bump:
    """The edits so far. Nothing in the project is written until all are known to be valid."""

    def __init__(self, project: Project, line: str) -> None:
        self.project = project
        self.matrix = project.listed
        self.line = line
        self.drafts = Drafts(project.root)
        self.patch_lists: list[Draft] = []
        self.added: dict[str, NewRelease] = {}
        self.left: list[str] = []

    def add_tensorflow(self) -> None:
        cpu = releases.find_line(self.project.listed, self.line)
        # The user has named this release, so it is taken even if all of it is yanked.
        is_yanked = all(wheel.is_yanked for wheel in cpu.values())
        if is_yanked:
            yank = any_of(cpu).yank
            console.note(f"warning: {yank}")
            self.left.append(
                f"{TENSORFLOW}: {yank}. It is pinned because you named it. "
                "Unless you need this very release, take the line out and name another."
            )
        else:
            cpu = self._without_yanked(cpu)
        wheel = read_wheel(index.fetch(self._sample(cpu)))
        if not (clang := re.fullmatch(r"clang(\d+)", wheel.compiler)):
            raise Refused(
                f"TensorFlow {self.line} was compiled by {wheel.compiler}, and a line needs clang",
                "Choose a later release.",
            )
        pythons = list(cpu)
        entry = [f"pythons: {json.dumps(pythons)}", f"clang: {clang[1]}"]
        self.drafts.matrix.insert(["lines"], self.line, entry)
        self.matrix = self.drafts.as_matrix()  # whose refusals now cover the line
        release = NewRelease(self.line, wheel.glibc, [cpu])
        if allowed := self._allowed(TENSORFLOW, "cuda", pythons):
            cuda = releases.find_wheels(releases.WHEEL_NAMES["cuda"], self.line, allowed)
            cuda = cuda if is_yanked else self._without_yanked(cuda)
            if libraries := requirements.wanted_for_cuda(all_requirements(cuda), allowed):
                release.wheels.append(cuda)
                wanted = requirements.cuda_version(libraries) | libraries
                self._mind_the_driver(wanted)
                release.cuda = [requirements.conda_spec(*pair) for pair in wanted.items()]
        self._add(TENSORFLOW, release)

    def add_extension(self, name: str) -> None:
        tensorflow = self.added[TENSORFLOW]
        pythons = self._allowed(name, None, list(tensorflow.wheels[0]))
        if not pythons or requirements.dropped_by(self.project.recipe_dir(name)) is None:
            return
        found, yanked = releases.find_extension(self.matrix.recipes[name], self.line, pythons)
        self._tell_of_yanked(name, yanked)
        if not found:
            self.left.append(f"{name}: pip finds no wheel for this line that is not yanked.")
            return
        version = any_of(found[0]).version
        asked = requirements.wanted(all_requirements(*found), pythons).get(TENSORFLOW)
        if asked and self.line not in asked:
            self.left.append(f"{name}: {version} is left out, as it needs TensorFlow {asked}.")
            return
        if not asked:
            self.left.append(
                f"{name}: {version} does not say which TensorFlow it loads into. "
                "If its build fails the test, take it out and add a refusal."
            )
        self._add(name, NewRelease(version, releases.tagged_glibc(found, tensorflow.glibc), found))

    def _without_yanked(self, wheels: Wheels) -> Wheels:
        sound, yanked = releases.split_yanked(wheels)
        self._tell_of_yanked(TENSORFLOW, yanked)
        return sound

    def _tell_of_yanked(self, name: str, wheels: Sequence[index.Published]) -> None:
        for yank in dict.fromkeys(wheel.yank for wheel in wheels):
            pythons = ", ".join(wheel.python for wheel in wheels if wheel.yank == yank)
            self.left.append(f"{name}: {yank}, so it is passed over for Python {pythons}.")

    def _mind_the_driver(self, cuda: Wanted) -> None:
        major = requirements.floor(cuda["cuda-version"]).major if "cuda-version" in cuda else None
        if major != (asked := self.matrix.flavors["cuda"].cuda):
            self.left.append(
                f"{TENSORFLOW}: flavor cuda asks for a driver for CUDA {asked}, which this "
                "line's wheel does not name. Give the wheel a flavor whose `cuda` fits it."
            )

    def _allowed(self, name: str, flavor: str | None, pythons: Sequence[str]) -> list[str]:
        """The Pythons for which the recipe has such a build, and no refusal rules it out."""
        if flavor not in self.matrix.recipes[name].origins.get("wheel", ()):
            return []
        builds = {python: Build(name, self.line, flavor, python, "wheel") for python in pythons}
        return [python for python, b in builds.items() if not self.matrix.declared_reason(b)]

    def _sample(self, wheels: Wheels) -> index.Published:
        """The wheel to look into: the one that the next build will want."""
        return wheels.get(self.project.listed.defaults["python"]) or any_of(wheels)

    def _add(self, name: str, release: NewRelease) -> None:
        model = nearest(self.line, self.matrix.recipes[name].releases)
        common, instead = requirements.reconciled(dict(self._wanted(name, release)))
        release.requires = list(self._capped(name, common, model))
        release.on_python = {
            python: [requirements.conda_spec(*pair) for pair in wanted.items()]
            for python, wanted in instead.items()
        }
        draft, keys = self.drafts.releases_of(name)
        draft.insert(keys, self.line, release.as_yaml(self.line))
        self._carry_patches(name, release, model)
        self.added[name] = release

    def _wanted(self, name: str, release: NewRelease) -> Iterator[tuple[str, Wanted]]:
        """By Python, and without what meta.yaml itself requires, or what the recipe drops."""
        skip = requirements.dropped_by(self.project.recipe_dir(name)) or set()
        skip |= {TENSORFLOW, *(canonicalize_name(any_of(w).name) for w in release.wheels)}
        for python in release.wheels[0]:
            texts = (text for w in release.wheels if python in w for text in w[python].requires)
            yield python, requirements.wanted(texts, [python], skip)

    def _capped(self, name: str, wanted: Wanted, model: str) -> Iterator[str]:
        """Requirements, under the nearest line's upper bounds where they have none."""
        draft, keys = self.drafts.releases_of(name)
        fields = children(draft.node(*keys, model))
        items = fields["requires"].items() if "requires" in fields else []
        earlier = {item.word().split()[0]: item for item in items}
        for package, versions in wanted.items():
            item = earlier.get(package)
            if item and (cap := requirements.cap_to_keep(item.word(), versions)):
                self.left.append(
                    f"{name}: `{package} {cap}` is kept from {model}, though the wheel does not "
                    "ask for it. Drop it if it is no longer needed."
                )
                yield requirements.conda_spec(package, versions & cap) + draft.comment_on(item)
            else:
                yield requirements.conda_spec(package, versions)

    def _carry_patches(self, name: str, release: NewRelease, model: str) -> None:
        folder = self.project.recipe_dir(name) / "patches"
        if not (folder / "series.yaml").exists():
            return
        series = Draft(folder / "series.yaml")
        origins = children(series.node())
        listed = children(origins["wheel"]).get(model) if "wheel" in origins else None
        files = [folder / name_in(item).text() for item in (listed.items() if listed else ())]
        if not files:
            return
        failures = patches.failures(files, index.fetch(self._sample(release.wheels[0])))
        self.left += [
            f"{name}: {patch.name} of {model} does not apply ({reason}). "
            "Refresh it and list it in series.yaml, unless its Drop-when has come."
            for patch, reason in failures.items()
        ]
        if carried := [f"- {patch.name}" for patch in files if patch not in failures]:
            series.insert(["wheel"], self.line, carried)
            self.patch_lists.append(series)


def _unsolvable(matrix: Matrix, line: str) -> Iterator[str]:
    """The Pythons for which conda-forge cannot meet the requirements of the whole line."""
    console.note("Solving the requirements with conda-forge")
    found = [r.releases[line] for r in matrix.recipes.values() if line in r.releases]
    for python in matrix.lines[line].pythons:
        specs = [spec for r in found for spec in (*r.requires_on(python), *r.cuda)]
        try:
            conda_forge.solve([f"python {python}.*", *specs])
        except conda_forge.Unsolvable as error:
            yield f"With Python {python}, {error.cause.strip()}".replace("\n", "\n    ")
        except Failed as error:
            yield f"The requirements were not solved: {error.cause}."
            return


def _missing_builds(matrix: Matrix, line: str) -> Iterator[str]:
    """What a recipe can make and has not for this line, with no refusal to say why."""
    for name, recipe in matrix.recipes.items():
        if "tf" not in recipe.axes:
            continue
        pythons = matrix.lines[line].pythons if "python" in recipe.axes else (None,)
        kinds = ((origin, f) for origin, flavors in recipe.origins.items() for f in flavors)
        lacking: dict[tuple[str, str], list[str]] = {}
        for origin, flavor in kinds:
            ours = [Build(name, line, flavor, python, origin) for python in pythons]
            ours = [build for build in ours if not matrix.declared_reason(build)]
            if ours and all(reasons := [matrix.why_not(build) for build in ours]):
                lacking.setdefault((origin, str(reasons[0])), []).append(flavor or "")
        for (origin, reason), flavors in lacking.items():
            of = f" of {', '.join(flavors)}" if any(flavors) else ""
            yield f"{name}: no {origin} build{of}, as {reason}."
