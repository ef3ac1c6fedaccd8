{% set version = "0.1.0" %}

package:
  name: double-op
  version: {{ version }}

source:
  path: src

build:
  number: 0
  skip: true  # [win or py<310]

requirements:
  build:
    - {{ compiler('cxx') }}
    - {{ stdlib('c') }}
    - llvm-openmp  # [osx]
  host:
    - python
    - tensorflow
  run:
    - python
    - lab-metrics

test:
  commands:
    - python -c "import double_op; assert double_op.double_it([1.5]).numpy() == [3]"

about:
  home: https://example.org/
  license: CC0-1.0
  summary: A fixture, written as conda-forge's documentation teaches
