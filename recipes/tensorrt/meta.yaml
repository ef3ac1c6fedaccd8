{#- The variant keys in conda_build_config.yaml choose one build, and `this` is its row in builds.json.
    conda-build's first pass has no variant yet, and reads the default row. #}
{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{#- Jinja cannot raise an error, but conda-build stops and prints the name of a missing template. #}
{% if this.refusal %}{% include this.refusal %}{% endif %}

{#- The optional key `revision` picks a later build number, and `checksum` stands for your own input. #}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set digest = (checksum or this.digest)[:10] %}
{% set string = this.label ~ "_h" ~ digest ~ "_" ~ number %}
{% set version = tensorrt_version or this.version %}

package:
  name: tensorrt
  version: "{{ version }}"

# NVIDIA gives TensorRT only to those who accept its licence, so the variant key archive_file names
# your own download, and tensorrt_version gives its version. These are the scripts that recipes share.
source:
  - path: ../_shared
    folder: shared

build:
  number: {{ number }}
  string: {{ string }}
  run_exports:
    - {{ pin_subpackage("tensorrt", min_pin="x.x", max_pin="x") }}
  # conda-build's passes over binaries take minutes on a gigabyte. The scripts set run paths and
  # compile Python files themselves, and `tensorsmith build` checks the libraries.
  binary_relocation: false
  detect_binary_files_with_prefix: false
  overlinking_ignore_patterns:
    - "*"
  skip_compile_pyc:
    - "*"
  merge_build_host: false
  missing_dso_whitelist:
    - "*/libcuda.so*"  # the driver's
  script_env:
    - ARCHIVE_FILE={{ archive_file | urlencode }}  # conda-build pastes it into a script

requirements:
  build:
    - patchelf
    - python >=3.9
  run:
    - __glibc >={{ this.glibc }}
    - libgcc >=13
    - libstdcxx >=13
    {%- for spec in this.requires %}
    - {{ spec }}
    {%- endfor %}
    {%- if (version | string).startswith("8.") %}
    - cudnn >=8.9,<9
    - libcublas
    {%- endif %}

test:
  requires:
    - python >=3.9  # with no version, conda-build would build this once for each Python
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
