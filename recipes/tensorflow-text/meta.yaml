{% import "shared/this.j2" as this %}

package:
  name: tensorflow-text
  version: {{ this.pins.version }}

build:
  number: {{ this.number }}
  string: {{ this.string }}
  {{ this.features() | indent(2) }}
  {{ this.wheel_build() | indent(2) }}

requirements:
  build:
    - binutils
    - patch
    - patchelf
    - unzip
    {{ this.source_tools() | indent(4) }}
  host:
    - python {{ python }}
    - pip
    {{ this.source_libraries() | indent(4) }}
  run:
    - python
    {{ this.tensorflow() | indent(4) }}
    {{ this.runtime() | indent(4) }}

test:
  requires:
    - pip
  commands:
    - pip check

about:
  home: https://www.tensorflow.org/text
  license: Apache-2.0
  license_family: Apache
  license_file: LICENSE
  summary: Tokenizers and other text ops for TensorFlow
  description: |
    Tokenizers (whitespace, WordPiece, SentencePiece), normalisation and n-grams as TensorFlow ops,
    so that a model can take raw text in training and in serving alike.
  doc_url: https://www.tensorflow.org/text/api_docs/python/text
  dev_url: https://github.com/tensorflow/text

extra:
  recipe-maintainers:
    - tensorsmith
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ tf }} {{ origin }} {{ revision }}
