{#- The variant keys in conda_build_config.yaml choose one build, and `this` is its row in builds.json.
    conda-build's first pass has no variant yet, and reads the default row. #}
{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, tf, flavor, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{#- Jinja cannot raise an error, but conda-build stops and prints the name of a missing template. #}
{% if this.refusal %}{% include this.refusal %}{% endif %}

{#- The optional key `revision` picks a later build number, and `checksum` stands for your own input. #}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set digest = (checksum or this.digest)[:10] %}
{% set string = this.label ~ "_h" ~ digest ~ "_" ~ number %}

package:
  name: tfcompile-split
  version: {{ this.version }}

# Only the scripts that recipes share. The runtime's source is in TensorFlow's wheel, which build.sh
# fetches with your pip settings and checks against the checksum in releases.yaml.
source:
  - path: ../_shared
    folder: shared

# build.sh compiles the runtime, and each output's script installs its part.
build:
  number: {{ number }}
  force_use_keys:  # conda-build does not see a key that only `set` reads
    - tf
    - flavor
    - origin
  script_env:
    {%- for variable in this.script_env %}
    - {{ variable }}
    {%- endfor %}

requirements:
  build:
    - bazel 7.7.*
    # Not compiler() and stdlib(): their versions differ by release, and Bazel sets its own flags.
    - clangxx_impl_{{ target_platform }} {{ this.clang }}.*
    - lld {{ this.clang }}.*
    - libstdcxx-devel_{{ target_platform }} 15.*
    - sysroot_{{ target_platform }} {{ this.glibc }}.*
    - patch
    - pip
    - python >=3.9
    - unzip
  host:
    {%- for spec in this.host %}
    - {{ spec }}
    {%- endfor %}

outputs:
  # What a compiled model links against. It needs no Python.
  - name: xla-aot-runtime
    script: install_runtime.sh
    build:
      number: {{ number }}
      string: {{ string }}
      run_exports:
        - {{ pin_subpackage("xla-aot-runtime", max_pin="x.x.x") }}
      # conda-build's passes over binaries take minutes on a gigabyte. The scripts set run paths and
      # compile Python files themselves, and `tensorsmith build` checks the libraries.
      binary_relocation: false
      detect_binary_files_with_prefix: false
      overlinking_ignore_patterns:
        - "*"
      skip_compile_pyc:
        - "*"
      merge_build_host: false
    requirements:
      build:
        - patchelf
      run:
        - __glibc >={{ this.glibc }}
        - libgcc >=15
        - libstdcxx >=15
        {%- if this.cpu_level %}
        - tensorsmith-cpu-level >={{ this.cpu_level }}
        {%- endif %}
        {%- for spec in this.requires %}
        - {{ spec }}
        {%- endfor %}

  # The command. It has no rank, so the solver is free to choose the runtime's flavor.
  - name: tfcompile
    script: install_command.sh
    build:
      noarch: python
      number: {{ revision or this.revision }}
      string: {{ origin }}_h{{ digest }}_{{ revision or this.revision }}
      entry_points:
        - tfcompile = tfcompile.cli:main
    requirements:
      host:
        - python >=3.9
      run:
        - python >=3.9
        - tensorflow =={{ tf }}
        - tensorflow-abi =={{ this.abi }}
        - xla-aot-runtime =={{ this.version }}
    test:
      requires:
        - xla-aot-runtime =={{ this.version }} {{ string }}
        - cmake
        - gxx_{{ target_platform }} 15.*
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
