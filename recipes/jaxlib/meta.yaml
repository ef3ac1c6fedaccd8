{% import "shared/this.j2" as this %}
{% set is_plugin = this.pins.requires | select("eq", "jax ==" ~ this.pins.version) | list %}

# Not `jaxlib`, which would hide conda-forge's from everyone who uses the channel.
package:
  name: jaxlib-rocm
  version: {{ this.pins.version }}

build:
  number: {{ this.number }}
  string: {{ this.string }}
  {{ this.wheel_build() | indent(2) }}

requirements:
  build:
    - patch
    - patchelf
    {{ this.source_tools() | indent(4) }}
  host:
    - python {{ python }}
    - pip
    {{ this.source_libraries() | indent(4) }}
  run:
    - python
    {{ this.runtime() | indent(4) }}
  {%- if not is_plugin %}
  # Before there were plug-ins, ROCm took a jaxlib of its own. This then holds that, and its jax.
  run_constrained:
    - jax <0a0
    - jaxlib <0a0
  {%- endif %}

test:
  requires:
    - pip

about:
  home: https://github.com/ROCm/jax
  license: Apache-2.0
  license_family: Apache
  license_file: LICENSE
  summary: JAX on AMD's GPUs, with the system's ROCm
  description: |
    Holds AMD's plug-in and its PJRT runtime, and brings the jax and jaxlib that they were built for.
  doc_url: https://rocm.docs.amd.com/
  dev_url: https://github.com/ROCm/jax

extra:
  feedstock-name: jaxlib-rocm
  recipe-maintainers:
    - tensorsmith
  install: jaxlib-rocm
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ flavor }} {{ origin }} {{ revision }}
