"""Prints the packages of each (recipe, variant), as conda-build renders them without solving."""

import json
import sys

from conda_build import api


def packages(recipe, variant):
    rendered = api.render(recipe, variants=variant, finalize=False, bypass_env_check=True)
    return sorted({meta.dist() for meta, _, _ in rendered})


print(json.dumps([packages(*asked) for asked in json.loads(sys.argv[1])]))
