"""Reads the graph of actions that `bazel aquery --output=textproto` prints."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

# The flags that say how a file is compiled: its language, its compiler and its instructions.
MANNER = re.compile(r"-(?:[mOx]|std=|nvcc|f(?!random-seed|\w+-prefix-map))|cuda$|rocm$|hip$")
NEEDED_FIELDS = ("artifacts", "actions", "dep_set_of_files", "path_fragments")

Message = dict[str, list[Any]]


@dataclass(eq=False)
class Node:
    """An action, or a set of files that actions share."""

    needs: list[Node] = field(default_factory=list, repr=False)
    mnemonic: str = ""
    outputs: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # those of the outputs that are folders
    arguments: list[str] = field(default_factory=list)  # of a compiler, only its manner
    environment: dict[str, str] = field(default_factory=dict)
    source: str = ""  # what a compiler compiles
    is_of_aspect: bool = False  # then another aspect cannot ask for it


def needed_nodes(lines: Iterable[str]) -> list[Node]:
    """Those that the build would run, each after its needs. trial.bzl adds to the graph."""
    tables: dict[str, list[Message]] = {name: [] for name in NEEDED_FIELDS}
    actions: list[tuple[Node, Message]] = []
    for name, message in _messages(lines):
        if name == "actions":
            actions.append((_action(message), message))
        elif name in tables:
            tables[name].append(message)

    fragments = {m["id"][0]: m for m in tables["path_fragments"]}
    artifacts = {m["id"][0]: m for m in tables["artifacts"]}
    sets = {m["id"][0]: Node() for m in tables["dep_set_of_files"]}
    makers = {output: node for node, m in actions for output in m.get("output_ids", ())}
    for m in tables["dep_set_of_files"]:
        sets[m["id"][0]].needs = [
            *(makers[file] for file in m.get("direct_artifact_ids", ()) if file in makers),
            *(sets[other] for other in m.get("transitive_dep_set_ids", ())),
        ]
    headers = {_owner(m): node for node, m in actions if node.mnemonic == "TrialHeaders"}
    for node, m in actions:
        node.needs = [sets[number] for number in m.get("input_dep_set_ids", ())]
        if node.source and _owner(m) in headers:
            node.needs.append(headers[_owner(m)])
        for output in (artifacts[number] for number in m.get("output_ids", ())):
            node.outputs.append(_path(fragments, output["path_fragment_id"][0]))
            node.folders += node.outputs[-1:] if "is_tree_artifact" in output else []
    for node in headers.values():
        node.outputs = []
    goals = [node for node, _ in actions if node.mnemonic == "TrialGoals"]
    return _in_order([need for goal in goals for need in goal.needs])


def _messages(lines: Iterable[str]) -> Iterator[tuple[str, Message]]:
    """One at a time, as TensorFlow's command lines add up to most of a gigabyte."""
    opened: list[tuple[str, Message]] = []
    for line in lines:
        name, colon, value = line.strip().partition(": ")
        if colon:
            opened[-1][1].setdefault(name, []).append(value)
        elif name.endswith("{"):
            opened.append((name.split()[0], {}))
        elif name == "}":
            name, message = opened.pop()
            if opened:
                opened[-1][1].setdefault(name, []).append(message)
            else:
                yield name, message


def _text(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    return os.fsdecode(quoted[1:-1].encode().decode("unicode_escape").encode("latin-1"))


def _action(message: Message) -> Node:
    """Takes what is bulky out of the message."""
    node = Node(mnemonic=_text(message["mnemonic"][0]))
    node.is_of_aspect = "aspect_descriptor_ids" in message
    words = list(map(_text, message.pop("arguments", ())))
    variables, files = message.pop("environment_variables", ()), message.pop("param_files", ())
    if node.mnemonic == "CppCompile" and "-c" in words:
        node.source = words[words.index("-c") + 1]
        node.arguments = sorted(set(filter(MANNER.match, words)))
        return node
    contents = {f"@{_text(f['exec_path'][0])}": map(_text, f.get("arguments", ())) for f in files}
    node.arguments = [inner for word in words for inner in contents.get(word, [word])]
    node.environment = {_text(v["key"][0]): _text(v.get("value", ['""'])[0]) for v in variables}
    return node


def _owner(message: Message) -> tuple[str, str]:
    return message["target_id"][0], message.get("configuration_id", [""])[0]


def _path(fragments: dict[str, Message], number: str) -> str:
    fragment = fragments[number]
    parents = [_path(fragments, parent) for parent in fragment.get("parent_id", ())]
    return "/".join([*parents, _text(fragment["label"][0])])


def _in_order(roots: list[Node]) -> list[Node]:
    """With no recursion, as sets of files nest thousands deep."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(Node(), iter(roots))]
    while stack:
        if need := next((node for node in stack[-1][1] if node not in seen), None):
            seen.add(need)
            stack.append((need, iter(need.needs)))
        else:
            order.append(stack.pop()[0])
    return order[:-1]
