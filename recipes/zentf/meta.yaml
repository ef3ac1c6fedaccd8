{% import "shared/this.j2" as this %}

package:
  name: zentf
  version: {{ this.pins.version }}

build:
  number: {{ this.number }}
  string: {{ this.string }}
  {{ this.wheel_build() | indent(2) }}

requirements:
  build:
    - gcc_impl_linux-64 13.*
    - sysroot_linux-64 2.17.*
    - patch
    - patchelf
  host:
    - python {{ python }}
    - pip
  run:
    - python
    - libgomp
    {{ this.tensorflow() | indent(4) }}
    {{ this.runtime() | indent(4) }}

test:
  requires:
    - pip
  commands:
    - pip check

about:
  home: https://www.amd.com/en/developer/zendnn.html
  license: Apache-2.0
  license_family: Apache
  license_file:
    - LICENSE
    - NOTICE
  summary: AMD's ZenDNN plug-in for TensorFlow inference on EPYC and Ryzen CPUs
  description: |
    Replaces matrix products, convolutions and other ops with ZenDNN's kernels. It stays unloaded
    until TF_ENABLE_ZENDNN_OPTS=1 is set.
  doc_url: https://github.com/amd/ZenDNN-tensorflow-plugin#readme
  dev_url: https://github.com/amd/ZenDNN-tensorflow-plugin

extra:
  recipe-maintainers:
    - tensorsmith
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ tf }} {{ origin }} {{ revision }}
