{% import "shared/this.j2" as this %}
{% set version = this.pins.version %}
{% set chooser = "tensorflow-" ~ {"cpu": "cpu", "cuda": "gpu", "rocm": "rocm"}.get(this.pins.device) %}
{% set exactly = "==" ~ version ~ " " ~ this.string %}

{# A CUDA build must come first where there is a driver, and last where there is none, and a package
   has only one rank. So its files are in packages with this suffix, and the usual names are empty
   packages, made twice: for each value of the variant key nvidia_driver. #}
{% set is_cuda = this.pins.device == "cuda" %}
{% set suffix = "-cuda" if is_cuda else "" %}
{% set is_spare = is_cuda and nvidia_driver | default("") == "optional" %}
{% set front_string = this.string | replace("_h" ~ this.digest, "_nodriver_h" ~ this.digest) if is_spare else this.string %}

{% macro identity() -%}
number: {{ this.number }}
string: {{ this.string }}
{{ this.features() }}
{%- endmacro %}

{# The specs that constraints.yaml lists under a key, for this line. #}
{% macro constraints(key) -%}
{% set series = this.tf.split(".")[:2] | map("int") | list -%}
{% for rule in load_file_data("constraints.yaml", from_recipe_dir=True).get(key, ())
   if series >= rule.get("since", "0").split(".") | map("int") | list
   and series <= rule.get("until", "999").split(".") | map("int") | list -%}
- {{ rule.spec | replace("SERIES", series | join(".")) }}
{% endfor -%}
{%- endmacro %}

{# One of those empty packages. pixi does not count features, but it does compare build numbers. #}
{% macro front(name) -%}
build:
  number: {{ 0 if is_spare else this.number }}
  string: {{ front_string }}
  {{ this.features(3 if is_spare else 0) | indent(2) }}
  force_use_keys: nvidia_driver {#- as an item of a list, it would make build.sh run twice #}
requirements:
  run_constrained:
    {{ constraints(name) | indent(4) }}
  run:
    {%- if name == "tensorflow" %}
    {{ part("tensorflow-base") | indent(4) }}
    {{ constraints("companions") | indent(4) }}
    {%- else %}
    - {{ name }}{{ suffix }} {{ exactly }}
    {%- endif %}
    {%- if not is_spare %}
    - __cuda >=12
    {%- endif %}
{%- endmacro %}

{# A requirement on another part of this build. #}
{% macro part(name) -%}
- {{ name }}{{ suffix }} {{ exactly }}
{%- if is_cuda %}
- {{ name }} =={{ version }}
{%- endif %}
{%- endmacro %}

{# Keeps another build's package of that name, which has the same files, away from these. #}
{% macro only_its_own(name) -%}
{% if is_cuda %}- {{ name }} =={{ version }} *_h{{ this.digest }}_*{% endif %}
{%- endmacro %}

{% macro choice() -%}
build:
  number: {{ this.number }}
  string: {{ this.string }}
requirements:
  run:
    {%- if is_cuda %}
    - tensorflow =={{ version }}
    - tensorflow-base{{ suffix }} {{ exactly }}
    {%- else %}
    - tensorflow {{ exactly }}
    {%- endif %}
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
    {%- if this.origin == "source" and is_cuda %}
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
  - name: tensorflow-base{{ suffix }}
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
        {{ part("libtensorflow_cc") | indent(8) }}
        {{ this.runtime() | indent(8) }}
      run_constrained:
        {{ constraints("tensorflow-base") | indent(8) }}
        {{ only_its_own("tensorflow-base") }}

  # The libraries, and the C interface. It needs no Python.
  - name: libtensorflow{{ suffix }}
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
        {%- if is_cuda %}
        {{ this.listed(this.pins.cuda) | indent(8) }}
        {#- A source build needs at least the releases that it was compiled against. #}
        {%- for pin in this.pins.get("source_host", ()) if " " in pin %}
        - {{ pin | replace(" ", " >=") | replace(".*", "") }}
        {%- endfor %}
        {{ tensorrt() }}
        {%- endif %}
      run_constrained:
        {{ constraints("libtensorflow") | indent(8) }}
        {{ only_its_own("libtensorflow") }}
        {%- if is_cuda %}
        - __cuda >=12 # no driver will do, but not one that is too old
        {%- endif %}

  # The C++ interface.
  - name: libtensorflow_cc{{ suffix }}
    script: install_cc.sh
    build:
      {{ identity() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      build:
        - unzip
      run:
        {{ part("libtensorflow") | indent(8) }}
      run_constrained:
        {{ only_its_own("libtensorflow_cc") }}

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
    {%- if is_cuda %}
    {{ front("tensorflow") | indent(4) }}
    {%- else %}
    build:
      {{ identity() | indent(6) }}
    requirements:
      run:
        - tensorflow-base {{ exactly }}
        {{ constraints("companions") | indent(8) }}
    {%- endif %}
    {%- if not is_spare %}
    test:
      requires:
        - pip
      files:
        - check_cuda.py
      script: run_test.py
    {%- endif %}

  # Holds the choice of a device through later updates.
  - name: {{ chooser }}
    {{ choice() | indent(4) }}

  # conda-build pairs outputs with their text by position, so these are spelt out, and come last.
  {%- if is_cuda %}
  - name: tensorflow-base
    {{ front("tensorflow-base") | indent(4) }}
    extra:
      variant: {{ nvidia_driver }} # conda-build varies only the keys that a recipe spells out
  - name: libtensorflow
    {{ front("libtensorflow") | indent(4) }}
  - name: libtensorflow_cc
    {{ front("libtensorflow_cc") | indent(4) }}
  {%- endif %}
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
