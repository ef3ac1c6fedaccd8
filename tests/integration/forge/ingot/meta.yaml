{% import "shared/this.j2" as this %}

package:
  name: ingot-split
  version: "{{ tf }}"

build:
  number: {{ this.number }}

outputs:
  - name: ingot
    build:
      number: {{ this.number }}
      string: {{ this.string }}
    requirements:
      run:
        - ore =={{ tf }} {{ this.string }}
  - name: ore
    script: install.sh
    build:
      number: {{ this.number }}
      string: {{ this.string }}

extra:
  variant: {{ tf }} {{ origin }} {{ revision }}
