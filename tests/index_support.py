"""A channel that is an index with no files, written from what each recipe renders."""

import json

from support import ROOT
from tensorsmith.recipes.outputs import rendered


def records_of(build, revision=0):
    variant = build.variant | {"revision": str(revision)}
    for meta in rendered(ROOT / "recipes" / build.recipe, variant):
        for output in meta.get("outputs") or [meta | meta["package"]]:
            needs = output.get("requirements", {})
            features = " ".join(output["build"].get("track_features") or ())
            yield {
                "name": output["name"],
                "version": output.get("version", meta["package"]["version"]),
                "build": output["build"]["string"],
                "build_number": int(output["build"]["number"]),
                **({"track_features": features} if features else {}),  # pixi counts "" as one
                "depends": [
                    f"python {build.python}.*" if s == "python" else s for s in needs.get("run", ())
                ],
                "constrains": needs.get("run_constrained") or [],
                "subdir": "linux-64",
                "size": 1,
                "md5": "0" * 32,
            }


def write_index(folder, builds, earlier=(), revision=0):
    """`earlier` are records to list as they are."""
    records = [*earlier, *(record for build in builds for record in records_of(build, revision))]
    for subdir, listed in (("linux-64", records), ("noarch", [])):
        (folder / subdir).mkdir(parents=True)
        files = {"{name}-{version}-{build}.conda".format(**record): record for record in listed}
        content = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": files}
        (folder / subdir / "repodata.json").write_text(json.dumps(content))
    return folder
