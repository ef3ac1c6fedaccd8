{% import "shared/this.j2" as this %}
{% set version = this.pins.version %}

package:
  name: tfcompile-split
  version: {{ version }}

# build.sh compiles the runtime, and each output's script installs its part.
build:
  number: {{ this.number }}
  {{ this.script_env() | indent(2) }}

requirements:
  build:
    {{ this.bazel_tools() | indent(4) }}
    - patch
    - pip
    - unzip
  host:
    {%- for requirement in this.pins.host %}
    - {{ requirement }}
    {%- endfor %}

outputs:
  # What a compiled model links against. It needs no Python.
  - name: xla-aot-runtime
    script: install_runtime.sh
    build:
      number: {{ this.number }}
      string: {{ this.string }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        - patchelf
      run:
        {{ this.runtime(gcc=this.bazel_gcc) | indent(8) }}

  # The command. It is the same in every flavor, so the solver is free to choose the runtime's.
  - name: tfcompile
    script: install_command.sh
    build:
      noarch: python
      number: {{ this.revision }}
      string: {{ this.origin }}_h{{ this.digest }}_{{ this.revision }}
      entry_points:
        - tfcompile = tfcompile.cli:main
    requirements:
      host:
        - python >=3.9
      run:
        - python >=3.9
        {{ this.tensorflow() | indent(8) }}
        - xla-aot-runtime =={{ version }}
    test:
      requires:
        - xla-aot-runtime =={{ version }} {{ this.string }}
        - cmake
        - gxx_linux-64 {{ this.bazel_gcc }}.*
        - make
        - pkg-config
      files:
        - test/*
      script: run_test.py

about:
  home: https://openxla.org/xla/tf2xla/tfcompile
  license: Apache-2.0
  license_family: Apache
  license_file:
    - LICENSE
    - THIRD_PARTY_NOTICES.txt
  summary: Compiles a TensorFlow model ahead of time, into code that C++ calls without Python
  description: |
    tfcompile turns a graph or a SavedModel into an object file and a C++ header. xla-aot-runtime
    is the library that they link against, with headers, a pkg-config file and a CMake package.
  doc_url: https://openxla.org/xla/tf2xla/tfcompile
  dev_url: https://github.com/tensorflow/tensorflow/tree/master/tensorflow/compiler/aot

extra:
  feedstock-name: tfcompile
  recipe-maintainers:
    - tensorsmith
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ tf }} {{ flavor }} {{ origin }} {{ revision }}
