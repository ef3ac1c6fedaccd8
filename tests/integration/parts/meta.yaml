{% import "shared/this.j2" as this %}

package:
  name: parts
  version: "{{ this.pins.version }}"

source:
  path: workspace

build:
  number: {{ this.number }}
  string: {{ this.string }}
  {{ this.script_env() | indent(2) }}

requirements:
  build:
    {{ this.bazel_tools() | indent(4) }}
  host:
    - zlib
  run:
    {{ this.runtime(gcc=this.bazel_gcc) | indent(4) }}

test:
  commands:
    - parts | grep '^300 '
