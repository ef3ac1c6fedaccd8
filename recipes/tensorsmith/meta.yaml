{% import "shared/this.j2" as this %}

{#- `tensorsmith build` gives a copy of its own source as source_dir, and that copy's checksum, so
    an edit of the tool gives a new package. The digest takes it in as this.j2 does its own inputs.
    With neither key, this packages the checkout. #}
{% set root = source_dir | default("../..") %}
{% set digest = "%010x" | format((this.digest ~ checksum | default("")) | int(base=16) % 1088157294083) %}
{% if environ.get("RECIPE_DIR") %}{#- conda-smithy's linter cannot import #}
{% from "version.j2" import version_in %}
{% set version = version_in(root) %}
{% endif %}

package:
  name: tensorsmith
  version: "{{ version | default(0) }}"

source:
  - path: {{ (root ~ "/tools/tensorsmith") | tojson }}
    folder: tensorsmith
  # doctor and tune read the flavors, and find the machine's limits as the recipes do.
  - path: {{ (root ~ "/matrix.yaml") | tojson }}
  - path: {{ (root ~ "/recipes/_shared/bazel_resources.py") | tojson }}

build:
  noarch: python
  number: {{ this.number }}
  string: py_h{{ digest }}_{{ this.number }}
  # Not pip: its metadata would require what only the other commands need, and fail `pip check`.
  script:
    - cp -R tensorsmith "${SP_DIR}"
    - install -D -m 644 -t "${SP_DIR}/tensorsmith/bundled" matrix.yaml
    - install -D -m 644 -t "${SP_DIR}/tensorsmith/bundled/recipes/_shared" bazel_resources.py
  entry_points:
    - tensorsmith = tensorsmith.conda_cli:main

requirements:
  host:
    - python 3.11.*
  run:
    - __linux
    - python >=3.11
    - archspec >=0.2.3
    - jinja2 >=3.1
    - packaging >=23
    - platformdirs >=4
    - psutil >=5.9
    - rich >=13
    - ruamel.yaml >=0.18,<0.20
    - typer >=0.15
    - zstandard >=0.22

test:
  requires:
    - python 3.11.*

about:
  home: https://www.tensorflow.org/
  license: Apache-2.0
  license_family: Apache
  license_file: LICENSE
  summary: The commands doctor, explain and tune, for those who install TensorFlow from this channel

extra:
  feedstock-name: tensorsmith
  recipe-maintainers:
    - tensorsmith
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ origin }} {{ revision }}
