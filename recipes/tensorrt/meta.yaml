{% import "shared/this.j2" as this %}

# NVIDIA gives TensorRT only to those who accept its licence, so there is no `source`: the variant
# key archive_file names the user's own download, and tensorrt_version gives its version.
package:
  name: tensorrt
  version: "{{ this.pins.tensorrt }}"

build:
  number: {{ this.number }}
  string: cuda12_h{{ this.digest }}_{{ this.number }}
  {{ this.wheel_build() | indent(2) }}
  missing_dso_whitelist:
    - "*/libcuda.so*" # the driver's

requirements:
  build:
    - patchelf
    - python >=3.9
  run:
    {{ this.runtime() | indent(4) }}
    {%- if this.pins.tensorrt.startswith("8.") %}
    - cudnn >=8.9,<9
    - libcublas
    {%- endif %}

test:
  requires:
    - python >=3.9 # with no version, conda-build would build this once for each Python
  commands:
    - python -c "import ctypes; assert ctypes.CDLL('libnvinfer.so').getInferLibVersion() > 8000"

about:
  home: https://developer.nvidia.com/tensorrt
  license: LicenseRef-NVIDIA-TensorRT
  license_family: Proprietary
  license_file: NOTICE
  license_url: https://docs.nvidia.com/deeplearning/tensorrt/latest/reference/sla.html
  summary: NVIDIA's inference runtime, from your own download. Not for redistribution

extra:
  recipe-maintainers:
    - tensorsmith
  redistributable: false
  install: ""
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ origin }} {{ revision }}
