{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, tf, PY_VER, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set string = this.label ~ "_h" ~ this.digest ~ "_" ~ number %}

package:
  name: anvil
  version: "{{ this.version }}"

source:
  - path: ../_shared
    folder: shared

build:
  number: {{ number }}
  string: {{ string }}
  binary_relocation: false
  script_env:
    {%- for variable in this.script_env %}
    - {{ variable }}
    {%- endfor %}

requirements:
  build:
    - patch
    - patchelf
  host:
    - python
    - pip
  run:
    - python
    - libgcc
    {%- for spec in this.requires %}
    - {{ spec }}
    {%- endfor %}
