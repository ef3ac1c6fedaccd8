"""Reads aquery's output, and writes what a trial builds and what it tries with placeholders."""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from trial_graph import Node, needed_nodes
from trial_sample import choose

OBJECTS = (".o", ".a", ".lo")
LIBRARY = re.compile(r"\.so(\.\d+)*$")
# These stand for other files, and Bazel makes no file of them.
NO_FILE = ("Middleman", "RunfilesTree")


def hard_files(listing: Path, patches: Sequence[Path]) -> set[str]:
    """Those that the recipe lists, and those that a patch has changed."""
    lines = listing.read_text().splitlines() if listing.exists() else []
    texts = (patch.read_text(errors="replace") for patch in patches)
    patched = (name for text in texts for name in re.findall(r"(?m)^\+\+\+ [^/]+/(\S+)", text))
    # XLA and TSL lie under third_party, and are compiled as repositories of their own.
    inside = (re.sub(r"^third_party/xla/(third_party/tsl/)?", "", name) for name in patched)
    return {*inside, *(line.partition("#")[0].strip() for line in lines)} - {""}


def remaining_steps(nodes: Sequence[Node]) -> Iterator[dict[str, Any]]:
    """What trial_placeholders.py does for each action, in order."""
    objects = {path for node in nodes for path in node.outputs if path.endswith(OBJECTS)}
    for node in nodes:
        if not node.outputs or node.outputs[0] in objects or node.mnemonic in NO_FILE:
            continue
        step: dict[str, Any] = {"outputs": node.outputs, "folders": node.folders}
        if node.mnemonic == "CppLink":
            step["link"] = [word for word in node.arguments if word not in objects]
        elif node.arguments and re.search(r"\.whl$|/wheel_house$", node.outputs[0]):
            step |= {"pack": node.arguments, "environment": node.environment}
        elif LIBRARY.search(node.outputs[0]):  # a link to a library, or a copy of one
            step["copy"] = next(filter(LIBRARY.search, _generated_inputs(node)), "")
        yield step


def _generated_inputs(action: Node) -> Iterator[str]:
    nodes = list(action.needs)
    for node in nodes:  # grows as it is read
        yield from node.outputs
        nodes += [] if node.outputs else [need for need in node.needs if need not in nodes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chosen", type=Path, required=True, help="the file that trial.bzl loads")
    parser.add_argument("--steps", type=Path, required=True)
    parser.add_argument("--hard-files", type=Path, required=True)
    parser.add_argument("patches", type=Path, nargs="*")
    options = parser.parse_args()

    if not (nodes := needed_nodes(sys.stdin)):
        sys.exit("Bazel listed no actions")
    sample = choose(nodes, hard_files(options.hard_files, options.patches))
    actions = [*sample.files, *(node for node in sample.others if node.mnemonic not in NO_FILE)]
    chosen = {node.outputs[0]: 1 for node in actions}
    options.chosen.write_text(f"CHOSEN = {json.dumps(chosen, indent=4, ensure_ascii=False)}\n")
    options.steps.write_text(json.dumps(list(remaining_steps(nodes))))

    print(*(f"Chosen: {file.source} {' '.join(file.arguments)}" for file in sample.files), sep="\n")
    print(
        f"note: the trial compiles {sample.compiled:,} of {sample.total:,} files: "
        f"{len(sample.files):,} kinds, and the tools that they need"
    )
    if names := sorted({kind.name for kind in sample.left_out}):
        print(
            f"note: the trial leaves out what would wait for too much of the build: "
            f"{len(sample.left_out):,} more, in {', '.join(names)}"
        )


if __name__ == "__main__":
    main()
