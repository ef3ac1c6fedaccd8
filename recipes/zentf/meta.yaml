{% import "shared/this.j2" as this %}
{% set version = this.pins.version %}

package:
  name: zentf-split
  version: {{ version }}

# build.sh gets a wheel, and the install scripts make conda packages of it.
build:
  number: {{ this.number }}
  {{ this.script_env() | indent(2) }}

requirements:
  build:
    - unzip
    {{ this.source_tools() | indent(4) }}
  host:
    - python {{ python }}
    - pip
    {{ this.source_libraries() | indent(4) }}

outputs:
  # For Python.
  - name: zentf
    script: install.sh
    build:
      number: {{ this.number }}
      string: {{ this.string }}
      {{ this.features() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        - patch
      host:
        - python {{ python }}
        - pip
      run:
        - python
        - libzentf =={{ version }} {{ this.string }}
        {{ this.tensorflow() | indent(8) }}
        {{ this.listed(this.pins.requires) | indent(8) }}
    test:
      requires:
        - pip
      script: run_test.py

  # The plug-in. C++ and Java load it too, with no Python.
  - name: libzentf
    script: install_plugin.sh
    build:
      number: {{ this.number }}
      string: {{ this.string }}
      {{ this.features() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        # The shim uses TensorFlow's C++ interface, so it takes TensorFlow's compiler.
        - clangxx_impl_linux-64 {{ this.pins.clang }}.*
        - libstdcxx-devel_linux-64 13.*
        - sysroot_linux-64 2.17.*
        - patchelf
        - pkg-config
        - python >=3.9
        - unzip
      host:
        - libtensorflow_cc =={{ this.tf }}
        - tensorflow-abi =={{ this.abi }}
      run:
        - libgomp
        - libtensorflow =={{ this.tf }}
        - tensorflow-abi =={{ this.abi }}
        {{ this.machine(gcc=14 if this.origin == "source" else 13) | indent(8) }}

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
  feedstock-name: zentf
  recipe-maintainers:
    - tensorsmith
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ tf }} {{ origin }} {{ revision }}
