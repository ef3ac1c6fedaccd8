{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set string = this.label ~ "_h" ~ this.digest ~ "_" ~ number %}

# A fixture: several outputs, one of which needs another, and no requirement to download.
package:
  name: tongs-split
  version: "{{ this.version }}"

source:
  - path: ../_shared
    folder: shared

build:
  number: {{ number }}

outputs:
  - name: libtongs
    script: install.sh
    build:
      number: {{ number }}
      string: {{ string }}
      script_env:
        {%- for variable in this.script_env %}
        - {{ variable }}
        {%- endfor %}

  - name: tongs
    build:
      number: {{ number }}
      string: {{ string }}
    requirements:
      run:
        - {{ pin_subpackage("libtongs", exact=True) }}
    test:
      commands:
        - grep wheel "${PREFIX}/share/tongs"

about:
  home: https://example.org/
  license: CC0-1.0
  summary: A fixture

extra:
  feedstock-name: tongs
  recipe-maintainers:
    - tensorsmith
