"""A channel that is an index with no files, written from what conda-build renders."""

import json
from itertools import product

from ruamel.yaml import YAML

from support import ROOT
from tensorsmith.recipes.render import rendered


def metas_of(builds, revision=None, root=ROOT):
    """For each build, its meta.yaml at each value of the keys that its recipe goes through."""
    questions = []
    for build in builds:
        folder = root / "recipes" / build.recipe
        config = YAML(typ="base").load(folder / "conda_build_config.yaml")
        loops = {key: values for key, values in config.items() if values[1:]}
        if not (build.flavor or "").startswith("cuda"):
            loops.pop("nvidia_driver", None)
        keys = build.variant | ({} if revision is None else {"revision": str(revision)})
        for values in product(*loops.values()):
            questions.append((build, folder, keys | dict(zip(loops, values, strict=True))))
    metas = {build: [] for build in builds}
    answers = rendered([question[1:] for question in questions])
    for (build, *_), answer in zip(questions, answers, strict=True):
        metas[build].append(answer.meta)
    return metas


def record(build, name, version, sections, pins=None):
    needs = sections.get("requirements") or {}
    features = " ".join(sections["build"].get("track_features") or ())
    pins = {"python": f"python {build.python}.*"} | (pins or {})
    return {
        "name": name,
        "version": str(version),
        "build": sections["build"]["string"],
        "build_number": int(sections["build"]["number"]),
        **({"track_features": features} if features else {}),  # pixi counts "" as one
        "depends": sorted(pins.get(spec, spec) for spec in needs.get("run") or ()),
        "constrains": sorted(needs.get("run_constrained") or ()),
        "subdir": "linux-64",
        "size": 1,
        "md5": "0" * 32,
    }


def records_of(*builds, revision=None):
    """pin_subpackage() is filled in here, as conda-build takes seconds over each build's.

    test_rendering.py holds the result to what conda-build gives.
    """
    records = {}
    for build, metas in metas_of(builds, revision).items():
        for meta in metas:
            outputs = meta.get("outputs") or [meta | meta["package"]]
            versions = {o["name"]: o.get("version", meta["package"]["version"]) for o in outputs}
            pins = {
                o["name"]: f"{o['name']} {versions[o['name']]} {o['build']['string']}"
                for o in outputs
            }
            for output in outputs:
                made = record(build, output["name"], versions[output["name"]], output, pins)
                records["{name}-{version}-{build}".format(**made)] = made
    return list(records.values())


def write_index(folder, builds, earlier=(), revision=None):
    """`earlier` are records to list as they are."""
    records = [*earlier, *records_of(*builds, revision=revision)]
    for subdir, listed in (("linux-64", records), ("noarch", [])):
        (folder / subdir).mkdir(parents=True)
        files = {"{name}-{version}-{build}.conda".format(**record): record for record in listed}
        content = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": files}
        (folder / subdir / "repodata.json").write_text(json.dumps(content))
    return folder
