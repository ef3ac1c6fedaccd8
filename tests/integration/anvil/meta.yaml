{% import "shared/this.j2" as this %}

package:
  name: anvil
  version: "{{ this.pins.version }}"

build:
  number: {{ this.number }}
  string: {{ this.string }}
  {{ this.wheel_build() | indent(2) }}

requirements:
  build:
    - patch
    - patchelf
  host:
    - python {{ python }}
    - pip
  run:
    - python
    {{ this.runtime() | indent(4) }}
