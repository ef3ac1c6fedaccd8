"""Chooses the actions that a trial runs: one file of every kind, where that needs few others."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from trial_graph import Node

SHARE = 0.1  # of the build's files, the most that a trial compiles
FEWEST = 30  # a small project may go over that share
# rules_foreign_cc makes one action of a whole project, such as ZenDNN.
WHOLE_PROJECT = re.compile(r"Cc\w+Rule")
BUILDS = re.compile(rf"Cpp(Compile|Link|Archive)\w*|{WHOLE_PROJECT.pattern}")
# It is a repository of its own, but a large one, so its folders count as the tree's do.
XLA = re.compile(r"^external/(local_)?xla/")

Nodes = frozenset[Node]


class Kind(NamedTuple):
    name: str  # such as external/curl or tensorflow/lite, or the path of a known hard file
    suffix: str
    is_generated: bool
    flags: tuple[str, ...]  # they also tell a tool's files from the package's


@dataclass(frozen=True)
class Sample:
    files: list[Node]  # one for each kind
    left_out: list[Kind]
    compiled: int  # those files, and the ones that they wait for
    total: int
    others: list[Node]  # the actions that need no compiler


class Prerequisites:
    """What must be compiled and linked before an action, such as protoc for its headers."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nearest: dict[Node, Nodes] = {}
        self._all: dict[Nodes, Nodes] = {}
        passed_on: dict[Node, Nodes] = {}
        for node in nodes:
            self.nearest[node] = _union({passed_on[need] for need in node.needs})
            is_built = BUILDS.fullmatch(node.mnemonic)
            passed_on[node] = frozenset([node]) if is_built else self.nearest[node]

    def of(self, node: Node) -> Nodes:
        nearest = self.nearest[node]
        if nearest not in self._all:
            self._all[nearest] = _union({nearest, *map(self.of, nearest)})
        return self._all[nearest]


def choose(nodes: Sequence[Node], hard_files: Collection[str]) -> Sample:
    """The cheapest kind comes first. A tool that one has paid for is then free to the rest."""
    before = Prerequisites(nodes)
    files = [node for node in nodes if node.source]
    budget = max(FEWEST, int(len(files) * SHARE))

    def cost(actions: Iterable[Node]) -> int:
        return sum(budget if WHOLE_PROJECT.match(a.mnemonic) else bool(a.source) for a in actions)

    costs = {needs: cost(needs) for needs in set(map(before.of, files))}
    kinds: dict[Kind, list[Node]] = {}
    for file in sorted(files, key=lambda file: (costs[before.of(file)], file.outputs)):
        if not file.is_of_aspect:
            kinds.setdefault(kind_of(file, hard_files), []).append(file)

    waiting = {kind: before.of(members[0]) for kind, members in kinds.items()}
    tools: Nodes = frozenset()
    while waiting:
        cheapest = min(dict.fromkeys(waiting.values()), key=lambda needs: cost(needs - tools))
        room = budget - cost(tools | cheapest) - (len(kinds) - len(waiting))
        if room <= 0:
            break
        tools |= cheapest
        for kind in [kind for kind, needs in waiting.items() if needs == cheapest][:room]:
            del waiting[kind]

    # The cheapest file of a kind includes the least. Take the dearest that these tools allow.
    paid = {needs for needs in costs if needs <= tools}
    chosen = [
        max((f for f in members if before.of(f) in paid), key=lambda f: costs[before.of(f)])
        for kind, members in kinds.items()
        if kind not in waiting
    ]
    others = [
        node
        for node in nodes
        if node.outputs and not before.nearest[node] and not BUILDS.fullmatch(node.mnemonic)
    ]
    return Sample(chosen, list(waiting), cost(tools.union(chosen)), len(files), others)


def kind_of(file: Node, hard_files: Collection[str]) -> Kind:
    path = re.sub(r"^bazel-out/[^/]+/[^/]+/", "", file.source)
    is_hard = any(f"/{path}".endswith(f"/{hard}") for hard in hard_files)
    name = path if is_hard else "/".join(PurePosixPath(XLA.sub("", path)).parent.parts[:2]) or "."
    return Kind(name, PurePosixPath(path).suffix, path != file.source, tuple(file.arguments))


def _union(sets: set[Nodes]) -> Nodes:
    """Most nodes have the same set as their needs, and share it."""
    sets.discard(frozenset())
    return sets.pop() if len(sets) == 1 else frozenset().union(*sets)
