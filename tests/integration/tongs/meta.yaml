{% import "shared/this.j2" as this %}

# A fixture: several outputs, one of which needs another, and no requirement to download.
package:
  name: tongs-split
  version: "{{ this.pins.version }}"

build:
  number: {{ this.number }}

outputs:
  - name: libtongs
    script: install.sh
    build:
      number: {{ this.number }}
      string: {{ this.string }}
      {{ this.wheel_build() | indent(6) }}

  - name: tongs
    build:
      number: {{ this.number }}
      string: {{ this.string }}
    requirements:
      run:
        - libtongs =={{ this.pins.version }} {{ this.string }}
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
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ origin }} {{ revision }}
