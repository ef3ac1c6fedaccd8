{% import "shared/this.j2" as this %}
{% set version = this.pins.version %}

{% macro requirements() -%}
build:
  - patch
  - patchelf
host:
  - python {{ python }}
  - pip
run:
  - python
  {{ this.tensorflow() | indent(2) }}
  {{ this.runtime() | indent(2) }}
{%- endmacro %}

package:
  name: tensorflow-io-split
  version: {{ version }}

# build.sh gets the wheels, and install.sh makes a conda package of each.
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
  - name: tensorflow-io
    script: install.sh
    build:
      number: {{ this.number }}
      string: {{ this.string }}
      {{ this.features() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
      # Video and AAC are optional: their library loads on first use, if FFmpeg 4 is installed.
      missing_dso_whitelist:
        - "*/libavformat.so.58"
        - "*/libswscale.so.5"
    requirements:
      {{ requirements() | indent(6) }}
        - tensorflow-io-gcs-filesystem =={{ version }} {{ this.string }}
    test:
      requires:
        - pip
      script: run_test.py

  # tensorflow-io requires it, and conda-forge lacks it.
  - name: tensorflow-io-gcs-filesystem
    script: install.sh
    build:
      number: {{ this.number }}
      string: {{ this.string }}
      {{ this.features() | indent(6) }}
      {{ this.wheel_build() | indent(6) }}
    requirements:
      {{ requirements() | indent(6) }}

about:
  home: https://www.tensorflow.org/io
  license: Apache-2.0
  license_family: Apache
  license_file: LICENSE
  summary: File formats and file systems for TensorFlow
  description: |
    Ops and datasets for formats that TensorFlow lacks (FLAC, Parquet, Avro, TIFF and more), and
    file systems such as S3, Azure and HDFS.
  doc_url: https://www.tensorflow.org/io/api_docs/python/tfio
  dev_url: https://github.com/tensorflow/io

extra:
  feedstock-name: tensorflow-io
  recipe-maintainers:
    - tensorsmith
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ tf }} {{ origin }} {{ revision }}
