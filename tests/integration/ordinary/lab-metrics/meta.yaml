{% set name = "lab-metrics" %}
{% set version = "1.2.0" %}

package:
  name: {{ name|lower }}
  version: {{ version }}

source:
  path: src

build:
  noarch: python
  script: {{ PYTHON }} -m pip install . -vv --no-deps --no-build-isolation
  number: 0

requirements:
  host:
    - python {{ python_min }}
    - setuptools
    - pip
  run:
    - python >={{ python_min }}
    - tensorflow >=2.16

test:
  imports:
    - lab_metrics
  requires:
    - python {{ python_min }}
  commands:
    - python -c "import tensorflow; print('tested on', tensorflow.__version__)"

about:
  home: https://example.org/
  license: CC0-1.0
  summary: A fixture, written as conda-forge's documentation teaches
