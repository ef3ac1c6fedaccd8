"""Turns matrix.yaml into a Matrix, and refuses any mistake in it."""

from collections.abc import Collection, Mapping
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from tensorsmith.matrix.document import Node, read_document
from tensorsmith.matrix.model import (
    AXES,
    AXIS_NOUNS,
    DEVICES,
    ORIGINS,
    Axis,
    Flavor,
    Line,
    Matrix,
    Recipe,
    Refusal,
    Release,
    Wheel,
)

FORMAT = "1"

# Values end up in Jinja, YAML and shell, so each kind is held to the characters that it needs.
NAME = r"[a-z0-9][a-z0-9_.-]{0,63}", "a name of letters, digits and dashes"
VERSION = r"\d{1,9}(\.\d{1,9}){1,4}(\.?(rc|post)\d{1,4})?", "a version, such as 2.20.0"
PYTHON = r"3\.\d{1,2}", "a Python version, such as 3.11"
CPU = r"\w{1,32}", "a CPU's name as `conda info` gives it, such as zen3"
MARCH = r"x86-64(-v[234])?", "an x86-64 level: x86-64, x86-64-v2, x86-64-v3 or x86-64-v4"
GPU = r"(sm_|compute_|gfx)[0-9a-z]{2,5}", "a GPU target, such as sm_80, compute_90 or gfx90a"
NUMBER = r"\d{1,2}", "a whole number from 0 to 99"
SHA256 = r"[0-9a-f]{64}", "a SHA-256 checksum: 64 hexadecimal digits"
_BOUND = r"(==|!=|>=|<=|~=|>|<)?[\d*][\w.*]*"
REQUIREMENT = (
    rf"\w[\w.-]*( +{_BOUND}([,|]{_BOUND})*( +[\w.*]+)?)?",
    "a conda requirement with one space after the name, such as 'numpy >=1.26,<3'",
)

Values = Mapping[Axis, tuple[str, ...]]


def load_matrix(path: Path) -> Matrix:
    document = read_document(path, path.name)
    _check_format(document)
    top = document.fields(
        "format", "defaults", "flavors", "lines", "recipes", optional=["cpu_levels", "refusals"]
    )
    flavors = {name.matching(*NAME): _flavor(node) for name, node in top["flavors"].pairs()}
    lines = {name.matching(*VERSION): _line(node) for name, node in top["lines"].pairs()}
    values: Values = {
        "tf": tuple(sorted(lines, key=Version)),
        "flavor": tuple(flavors),
        "python": tuple(sorted({p for line in lines.values() for p in line.pythons}, key=Version)),
        "origin": ORIGINS,
    }
    recipes: dict[str, Recipe] = {}
    for name, node in top["recipes"].pairs():
        recipes[name.matching(*NAME)] = _recipe(node, values, earlier=list(recipes))
    if not recipes:
        raise top["recipes"].mistake("there is no recipe", "List at least one.")
    defaults = top["defaults"].fields(*AXES)
    matrix = Matrix(
        defaults={axis: _value(defaults[axis], axis, values) for axis in AXES},
        values=values,
        flavors=flavors,
        cpu_levels={
            cpu.matching(*CPU): int(level.choice("level", ("2", "3", "4")))
            for level, cpus in (top["cpu_levels"].pairs() if "cpu_levels" in top else ())
            for cpu in cpus.items()
        },
        lines=lines,
        recipes=recipes,
        refusals=tuple(_refusal(node, values, recipes) for node in _items(top, "refusals")),
    )
    for name, _ in top["recipes"].pairs():
        if not matrix.builds[name.word()]:
            raise name.mistake(
                f"no build of {name.word()} can exist",
                "Give it a release that no refusal rules out, or take it out.",
            )
    return matrix


def _check_format(document: Node) -> None:
    """Comes first, because a later format may have keys that this release would call unknown."""
    for key, value in document.pairs():
        if key.word() == "format" and value.text() != FORMAT:
            raise value.mistake(
                f"format {value.text()!r} is not one that this tensorsmith reads",
                f"Update tensorsmith, or write 'format: {FORMAT}'.",
            )


def _items(fields: Mapping[str, Node], key: str) -> list[Node]:
    return fields[key].items() if key in fields else []


def _value(node: Node, axis: Axis, values: Values) -> str:
    return node.choice(AXIS_NOUNS[axis], values[axis])


def _flavor(node: Node) -> Flavor:
    fields = node.fields("device", "rank", "march", optional=["gpu_archs"])
    return Flavor(
        device=fields["device"].choice("device", DEVICES),
        rank=int(fields["rank"].matching(*NUMBER)),
        march=fields["march"].matching(*MARCH),
        gpu_archs=tuple(item.matching(*GPU) for item in _items(fields, "gpu_archs")),
    )


def _line(node: Node) -> Line:
    fields = node.fields("pythons", "clang")
    pythons = tuple(python.matching(*PYTHON) for python in fields["pythons"].items())
    return Line(pythons, int(fields["clang"].matching(*NUMBER)))


def _recipe(node: Node, values: Values, earlier: Collection[str]) -> Recipe:
    fields = node.fields("axes", "origins", "releases", optional=["needs", "default"])
    named = {axis.choice("axis", AXES) for axis in fields["axes"].items()}
    if not {"tf", "origin"} <= named:
        raise fields["axes"].mistake("every recipe has the axes tf and origin", "Add them.")
    origins: dict[str, tuple[str | None, ...]]
    if "flavor" in named:
        origins = {
            _value(origin, "origin", values): tuple(
                _value(flavor, "flavor", values) for flavor in flavors.items()
            )
            for origin, flavors in fields["origins"].pairs()
        }
    else:
        origins = {_value(item, "origin", values): (None,) for item in fields["origins"].items()}
    return Recipe(
        axes=tuple(axis for axis in AXES if axis in named),
        origins=origins,
        needs=tuple(item.choice("earlier recipe", earlier) for item in _items(fields, "needs")),
        releases={
            _value(line, "tf", values): _release(release, line.word(), values)
            for line, release in fields["releases"].pairs()
        },
        default="default" not in fields or fields["default"].flag(),
    )


def _release(node: Node, line: str, values: Values) -> Release:
    fields = node.fields("glibc", optional=["version", "requires", "host", "wheels"])
    version = fields["version"].matching(*VERSION) if "version" in fields else line
    return Release(
        version=version,
        glibc=fields["glibc"].matching(*VERSION),
        requires=tuple(item.matching(*REQUIREMENT) for item in _items(fields, "requires")),
        host=tuple(item.matching(*REQUIREMENT) for item in _items(fields, "host")),
        wheels=tuple(_wheel(item, version, values) for item in _items(fields, "wheels")),
    )


def _wheel(node: Node, version: str, values: Values) -> Wheel:
    fields = node.fields("name", "sha256", optional=["version", "flavor"])
    return Wheel(
        name=fields["name"].matching(*NAME),
        version=fields["version"].matching(*VERSION) if "version" in fields else version,
        flavor=_value(fields["flavor"], "flavor", values) if "flavor" in fields else None,
        sha256={
            _value(python, "python", values): checksum.matching(*SHA256)
            for python, checksum in fields["sha256"].pairs()
        },
    )


def _refusal(node: Node, values: Values, recipes: Collection[str]) -> Refusal:
    fields = node.fields("when", "reason")
    conditions = fields["when"].fields(optional=["recipe", *AXES])
    if not conditions:
        raise fields["when"].mistake("this refusal has no condition", "Name a recipe or an axis.")
    when: dict[str, tuple[str, ...]] = {
        axis: tuple(v for item in conditions[axis].items() for v in _matches(item, axis, values))
        for axis in AXES
        if axis in conditions
    }
    if "recipe" in conditions:
        when["recipe"] = tuple(r.choice("recipe", recipes) for r in conditions["recipe"].items())
    return Refusal(when, fields["reason"].text())


def _matches(node: Node, axis: Axis, values: Values) -> list[str]:
    """The values that a condition names: one, or for a version those in a range."""
    if axis not in ("tf", "python") or not node.text().startswith(tuple("<>=!~")):
        return [_value(node, axis, values)]
    try:
        return list(SpecifierSet(node.text()).filter(values[axis], prereleases=True))
    except InvalidSpecifier:
        raise node.mistake(
            f"{node.text()!r} is not a range of versions", "Write one such as '>=2.18,<2.21'."
        ) from None
