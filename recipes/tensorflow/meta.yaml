{% import "shared/this.j2" as this %}
{% set version = this.pins.version %}
{% set chooser = "tensorflow-" ~ {"cpu": "cpu", "cuda": "gpu", "rocm": "rocm"}.get(this.pins.device) %}
{% set exactly = "==" ~ version ~ " " ~ this.string %}

{# The solver takes the build with the fewest features: CUDA, then CPU, then ROCm. #}
{% macro identity() -%}
number: {{ this.number }}
string: {{ this.string }}
track_features:
  {%- for count in range(this.pins.demerits) %}
  - tensorsmith-demerit-{{ count + 1 }}
  {%- endfor %}
{%- endmacro %}

{% macro choice() -%}
build:
  number: {{ this.number }}
  string: {{ this.string }}
requirements:
  run:
    - tensorflow {{ exactly }}
{%- endmacro %}

{# The minor release of TensorRT that it is compiled against, or a later one. #}
{% macro tensorrt() -%}
{% if "tensorrt" in this.pins -%}
{% set major, minor = this.pins.tensorrt.split(".")[:2] -%}
- tensorrt >={{ major }}.{{ minor }},<{{ major | int + 1 }}
{%- endif %}
{%- endmacro %}

package:
  name: tensorflow-split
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
    {%- if this.origin == "source" and this.pins.device == "cuda" %}
    {%- for name in ("cuda-cudart", "cuda-cupti", "cuda-driver", "cuda-nvml", "cuda-nvrtc", "cuda-nvtx",
                     "libcublas", "libcufft", "libcurand", "libcusolver", "libcusparse", "libnvjitlink") %}
    - {{ name }}-dev
    {%- endfor %}
    - cuda-cudart-static
    - cuda-profiler-api
    {{ tensorrt() }}
    {%- endif %}

outputs:
  # The Python package. It links to the libraries and the headers, which the next two hold.
  - name: tensorflow-base
    script: install.sh
    build:
      {{ identity() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        - patch
        - patchelf
        - zip
      host:
        - python {{ python }}
        - pip
      run:
        - python
        - libtensorflow_cc {{ exactly }}
        {{ this.runtime() | indent(8) }}

  # The libraries, and the C interface. It needs no Python.
  - name: libtensorflow
    script: install_c.sh
    build:
      {{ identity() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        - patchelf
        - python >=3.9
        - unzip
      run:
        - tensorflow-abi =={{ this.abi }}
        {{ this.machine() | indent(8) }}
        {%- if this.pins.device == "cuda" %}
        - __cuda >=12
        {{ this.listed(this.pins.cuda) | indent(8) }}
        {#- A source build needs at least the releases that it was compiled against. #}
        {%- for pin in this.pins.get("source_host", ()) if " " in pin %}
        - {{ pin | replace(" ", " >=") | replace(".*", "") }}
        {%- endfor %}
        {{ tensorrt() }}
        {%- endif %}
      run_constrained:
        - libtensorflow_framework <0a0 # conda-forge's, which holds a file of the same name

  # The C++ interface.
  - name: libtensorflow_cc
    script: install_cc.sh
    build:
      {{ identity() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        - unzip
      run:
        - libtensorflow {{ exactly }}

  # What extensions depend on. It admits only a TensorFlow that they can load into.
  - name: tensorflow-abi
    version: {{ this.abi }}
    build:
      number: {{ this.revision }}
      string: h{{ this.digest }}_{{ this.revision }}
    requirements:
      run_constrained:
        - tensorflow-base =={{ version }} *_{{ this.compiler }}_*
        - libtensorflow =={{ version }} *_{{ this.compiler }}_*

  # What people install.
  - name: tensorflow
    build:
      {{ identity() | indent(6) }}
    requirements:
      run:
        - tensorflow-base {{ exactly }}
    test:
      requires:
        - pip
      files:
        - check_cuda.py
      script: run_test.py

  # Holds the choice of a device through later updates.
  - name: {{ chooser }}
    {{ choice() | indent(4) }}
  {%- if "tensorrt" in this.pins %}
  - name: tensorflow-tensorrt
    {{ choice() | indent(4) }}
  {%- endif %}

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
  install: {{ "tensorflow" if this.pins.device == "cpu" else "tensorflow-tensorrt" if "tensorrt" in this.pins else chooser }}
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ tf }} {{ flavor }} {{ origin }} {{ revision }}
