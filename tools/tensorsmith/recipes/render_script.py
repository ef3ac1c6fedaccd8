"""Run by the toolchain's Python: reads what to render, and writes what conda-build makes of it."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conda_build import api
from conda_build.metadata import MetaData
from conda_build.variants import get_package_variants


def meta_of(folder: str, variant: dict[str, str], config: Any) -> Any:
    metadata = MetaData(folder, config=config)
    metadata.config.variants = get_package_variants(metadata, variants=variant)
    metadata.config.variant = metadata.config.variants[-1]
    metadata.parse_until_resolved(allow_no_other_outputs=True, bypass_env_check=True)
    return metadata.meta


def outputs_of(folder: str, variant: dict[str, str], config: Any) -> list[Any]:
    found = api.render(folder, config=config, variants=variant, bypass_env_check=True)
    return [
        output.meta | {"string": output.build_id(), "used_keys": sorted(output.get_used_vars())}
        for output, _, _ in found
    ]


def answer(folder: str, variant: dict[str, str], with_outputs: bool) -> Any:
    try:
        with TemporaryDirectory() as root:
            meta = meta_of(folder, variant, api.Config(croot=root, verbose=False))
            config = api.Config(croot=root, verbose=False)
            return {"meta": meta, "outputs": with_outputs and outputs_of(folder, variant, config)}
    except (Exception, SystemExit) as error:  # a template is code, and conda-build exits at a fault
        return {"fault": str(error) or repr(error)}


if __name__ == "__main__":
    asked, answers = map(Path, sys.argv[1:])
    found = [answer(*question) for question in json.loads(asked.read_text())]
    answers.write_text(json.dumps(found, default=list))
