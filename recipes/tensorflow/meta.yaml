{% import "shared/this.j2" as this %}
{% set version = this.pins.version %}
{% set chooser = "tensorflow-" ~ {"cpu": "cpu", "cuda": "gpu", "rocm": "rocm"}.get(this.pins.device) %}

{# The solver takes the build with the fewest features: CUDA, then CPU, then ROCm. #}
{% macro identity() -%}
number: {{ this.number }}
string: {{ this.string }}
track_features:
  {%- for count in range(this.pins.demerits) %}
  - tensorsmith-demerit-{{ count + 1 }}
  {%- endfor %}
{%- endmacro %}

package:
  name: tensorflow-split
  version: {{ version }}

# build.sh gets a wheel, and install.sh makes a conda package of it.
build:
  number: {{ this.number }}
  {{ this.script_env() | indent(2) }}

requirements:
  build:
    - unzip
  host:
    - python {{ python }}
    - pip

outputs:
  # The files.
  - name: tensorflow-base
    script: install.sh
    build:
      {{ identity() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        - patch
        - patchelf
      host:
        - python {{ python }}
        - pip
      run:
        - python
        - tensorflow-abi =={{ this.abi }}
        {{ this.runtime() | indent(8) }}

  # What extensions depend on. It admits only a TensorFlow that they can load into.
  - name: tensorflow-abi
    version: {{ this.abi }}
    build:
      number: {{ this.revision }}
      string: h{{ this.digest }}_{{ this.revision }}
    requirements:
      run_constrained:
        - tensorflow-base =={{ version }} *_{{ this.compiler }}_*

  # What people install.
  - name: tensorflow
    build:
      {{ identity() | indent(6) }}
    requirements:
      run:
        - tensorflow-base =={{ version }} {{ this.string }}
    test:
      requires:
        - pip
      script: run_test.py

  # Holds the choice of a device through later updates.
  - name: {{ chooser }}
    build:
      number: {{ this.number }}
      string: {{ this.string }}
    requirements:
      run:
        - tensorflow =={{ version }} {{ this.string }}

about:
  home: https://www.tensorflow.org/
  license: Apache-2.0
  license_family: Apache
  license_file:
    - LICENSE
    - THIRD_PARTY_NOTICES.txt
  summary: An end-to-end platform for machine learning
  description: |
    TensorFlow computes with tensors and their gradients on CPUs and GPUs, and trains and serves
    models built from them. The build string gives the flavor (how the code was compiled) and the
    origin (upstream's wheel, or source).
  doc_url: https://www.tensorflow.org/api_docs
  dev_url: https://github.com/tensorflow/tensorflow

extra:
  feedstock-name: tensorflow
  recipe-maintainers:
    - tensorsmith
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ tf }} {{ flavor }} {{ origin }} {{ revision }}
