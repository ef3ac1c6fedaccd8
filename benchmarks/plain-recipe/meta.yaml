# The recipe that one would write first: install the wheel, and leave the rest to conda-build.
package:
  name: tensorflow-plain
  version: {{ version }}

build:
  script: {{ PYTHON }} -m pip install --no-deps {{ wheel }}

requirements:
  host:
    - python {{ python }}
    - pip
  run:
    - python
