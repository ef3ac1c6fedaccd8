{% import "shared/this.j2" as this %}

package:
  name: blade
  version: "{{ tf }}"

build:
  number: {{ this.number }}
  string: {{ this.string }}

requirements:
  run:
    - ingot =={{ tf }}

extra:
  variant: {{ tf }} {{ origin }} {{ revision }}
