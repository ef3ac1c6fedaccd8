{#- The variant keys in conda_build_config.yaml choose one build, and `this` is its row in builds.json.
    conda-build's first pass has no variant yet, and reads the default row. #}
{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, flavor, PY_VER, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{%- if origin == "source" and (source_dir or patch_files or gpu_archs) %}
{#- A build from your own input has another name and number, which the row also gives. #}
{% set this = dict(this, **this.get("own", {})) %}
{%- endif %}
{#- Jinja cannot raise an error, but conda-build stops and prints the name of a missing template. #}
{% if this.refusal %}{% include this.refusal %}{% endif %}

{#- The optional key `revision` picks a later build number, and `checksum` stands for your own input. #}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set digest = (checksum or patch_checksum or this.digest)[:10] %}
{% set string = this.label ~ "_h" ~ digest ~ "_" ~ number %}

# Not `jaxlib`, which would hide conda-forge's from everyone who uses the channel.
package:
  name: jaxlib-rocm
  version: {{ this.version }}

# Only the scripts that recipes share. build.sh fetches the code and checks it against releases.yaml,
# because a `url` here could not follow your pip index, nor change from row to row: conda-build
# fetches the source before it knows the variant. So the scripts apply the patches too.
source:
  - path: ../_shared
    folder: shared

build:
  number: {{ number }}
  string: {{ string }}
  force_use_keys:  # conda-build does not see a key that only `set` reads
    - flavor
    - origin
  # conda-build's passes over binaries take minutes on a gigabyte. The scripts set run paths and
  # compile Python files themselves, and `tensorsmith build` checks the libraries.
  binary_relocation: false
  detect_binary_files_with_prefix: false
  overlinking_ignore_patterns:
    - "*"
  skip_compile_pyc:
    - "*"
  merge_build_host: false
  missing_dso_whitelist:  # ROCm is the system's
    - "*/libamd*"
    - "*/libhip*"
    - "*/libhsa*"
    - "*/libMIOpen*"
    - "*/librccl*"
    - "*/libroc*"
  script_env:
    {%- for variable in this.script_env %}
    - {{ variable }}
    {%- endfor %}
    # conda-build pastes these into a script, so paths are percent-encoded.
    - SOURCE_DIR={{ source_dir | urlencode }}
    - PATCH_FILES={{ patch_files | urlencode }}
    - OWN_GPU_ARCHS={{ gpu_archs | urlencode }}
    - ROCM_ROOT={{ (environ.get("ROCM_PATH") or "/opt/rocm") | urlencode }}

requirements:
  build:
    - patch
    - patchelf
    {%- if origin == "source" %}
    - bazel {{ this.bazel }}.*
    - sysroot_{{ target_platform }} {{ this.glibc }}.*  # not stdlib(): it differs by release
    {%- if "gxx" not in this.source_build | join %}
    - clangxx_impl_{{ target_platform }} 18.*  # not compiler(): Bazel sets its own flags
    - lld 18.*
    - libstdcxx-devel_{{ target_platform }} <14
    {%- endif %}
    - auditwheel
    - binutils
    - git
    - libarchive
    - perl >=5.32
    - python >=3.9
    - rsync
    - zip
    {%- for spec in this.source_build %}
    - {{ spec }}
    {%- endfor %}
    {%- endif %}
  host:
    - python
    - pip
    {%- if origin == "source" %}
    - setuptools
    - wheel
    {%- for spec in this.source_host %}
    - {{ spec }}
    {%- endfor %}
    {%- endif %}
  run:
    - python
    - __glibc >={{ this.glibc }}
    - libgcc >=13
    - libstdcxx >=13
    {%- if this.cpu_level %}
    - tensorsmith-cpu-level >={{ this.cpu_level }}
    {%- endif %}
    {%- for spec in this.requires %}
    - {{ spec }}
    {%- endfor %}
  {%- if "jax ==" ~ this.version not in this.requires %}
  # Before there were plug-ins, ROCm took a jaxlib of its own. This then holds that, and its jax.
  run_constrained:
    - jax <0a0
    - jaxlib <0a0
  {%- endif %}

test:
  requires:
    - pip

about:
  home: https://github.com/ROCm/jax
  license: Apache-2.0
  license_family: Apache
  license_file: shared/Apache-2.0.txt
  summary: JAX on AMD's GPUs, with the system's ROCm
  description: |
    Holds AMD's plug-in and its PJRT runtime, and brings the jax and jaxlib that they were built for.
  doc_url: https://rocm.docs.amd.com/
  dev_url: https://github.com/ROCm/jax

extra:
  feedstock-name: jaxlib-rocm
  recipe-maintainers:
    - tensorsmith
