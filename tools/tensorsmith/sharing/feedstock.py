"""A recipe as a repository of its own, in the form that conda-smithy keeps."""

import io
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ruamel.yaml import YAML

from tensorsmith import bundle
from tensorsmith.inputs.tool import tool_variant
from tensorsmith.matrix.model import TOOL, Build
from tensorsmith.project import Project
from tensorsmith.recipes.extra import is_redistributable
from tensorsmith.recipes.outputs import loops_of, rendered
from tensorsmith.sharing.lintable import lintable
from tensorsmith.sharing.writing import Stage

# conda's name for the packages built on this machine. With no organisation, nothing is uploaded.
NO_ORG = "local"
# In place of conda-forge's pinning: a recipe brings its own pins.
PINNING = {"docker_image": ["quay.io/condaforge/linux-anvil-x86_64:alma9"]}


def write_feedstocks(
    project: Project, builds: Sequence[Build], org: str | None, stage: Stage
) -> None:
    for recipe in dict.fromkeys(build.recipe for build in builds):
        own = [build for build in builds if build.recipe == recipe]
        _write(project.recipe_dir(recipe), own, org, stage)


def _write(source: Path, builds: Sequence[Build], org: str | None, stage: Stage) -> None:
    meta = rendered(source, builds[0].variant)[0]
    extra = meta.get("extra") or {}
    name = f"{extra.get('feedstock-name', meta['package']['name'])}-feedstock"
    recipe = stage.path(f"{name}/recipe")
    for file in bundle.files_in(source):
        bundle.copy_file(source / file, recipe / file)
    (recipe / "meta.yaml").write_text(lintable(source, builds[0]), "utf-8")
    variants = _variants(builds, org or NO_ORG) | loops_of(source)
    if builds[0].recipe == TOOL:
        keys = tool_variant()
        shutil.copytree(keys["source_dir"], recipe / "source")
        variants |= {"source_dir": ["source"], "checksum": [keys["checksum"]]}
    _write_yaml(recipe / "conda_build_config.yaml", variants)
    uploads = bool(org) and is_redistributable(meta)
    _write_yaml(stage.path(f"{name}/conda-forge.yml"), _settings(org or NO_ORG, uploads))
    _write_yaml(stage.path(f"{name}/pinning.yaml"), PINNING)


def _variants(builds: Sequence[Build], org: str) -> dict[str, object]:
    """The axes are zipped, so that each combination is a build that can exist."""
    rows = {axis: [build.variant[axis] for build in builds] for axis in builds[0].variant}
    free: dict[str, list[str]] = {}
    # conda-forge's pinning has python in a group of its own. To get along with it, python stays
    # out of ours wherever every row has the same Pythons.
    pythons = list(dict.fromkeys(rows.get("python", ())))
    others = list(dict.fromkeys(replace(build, python=None) for build in builds))
    if len(pythons) * len(others) == len(builds):
        rows = {axis: [build.variant[axis] for build in others] for axis in others[0].variant}
        free = {"python": pythons, "is_python_min": ["false"] * len(pythons)}
    return {
        **rows,
        **({"zip_keys": [list(rows)]} if len(rows) > 1 else {}),
        **free,
        "revision": ["0"],
        "channel_sources": [f"{org},conda-forge"],
        "channel_targets": [f"{org} main"],
    }


def _settings(org: str, uploads: bool) -> dict[str, object]:
    return {
        "github": {"user_or_org": org, "branch_name": "main"},
        "provider": {"linux_64": "github_actions", "osx_64": None, "win_64": None},
        "github_actions": {"upload_packages": uploads, "free_disk_space": True},
        # Our tensorflow comes first, and conda-forge has packages of the same names.
        "channel_priority": "strict",
        "conda_forge_output_validation": False,
        # builds.json chooses the sysroot, for each build.
        "linter": {"skip": ["lint_stdlib"]},
        "conda_build": {"pkg_format": 2, "zstd_compression_level": 3},
    }


def _write_yaml(path: Path, data: object) -> None:
    yaml = YAML()
    yaml.default_flow_style = False  # conda-build reads a flow list as a selector
    yaml.dump(data, text := io.StringIO())
    path.write_text(f"# Written by `tensorsmith export`.\n{text.getvalue()}", "utf-8")
