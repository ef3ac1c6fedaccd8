{#- The variant keys in conda_build_config.yaml choose one build, and `this` is its row in builds.json.
    conda-build's first pass has no variant yet, and reads the default row. #}
{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, tf, PY_VER, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{%- if origin == "source" and (source_dir or patch_files) %}
{#- A build from your own input has another name and number, which the row also gives. #}
{% set this = dict(this, **this.get("own", {})) %}
{%- endif %}
{#- Jinja cannot raise an error, but conda-build stops and prints the name of a missing template. #}
{% if this.refusal %}{% include this.refusal %}{% endif %}

{#- The optional key `revision` picks a later build number, and `checksum` stands for your own input. #}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set digest = (checksum or patch_checksum or this.digest)[:10] %}
{% set string = this.label ~ "_h" ~ digest ~ "_" ~ number %}
{#- libzentf has a name of its own, as every Python can share it. #}
{% set lib_number = range(*this.numbers)[(lib_revision or revision) | int] if lib_revision or revision else this.lib_number %}
{% set lib_digest = (checksum or patch_checksum or this.lib_digest)[:10] %}
{% set lib_string = this.lib_label ~ "_h" ~ lib_digest ~ "_" ~ lib_number %}

package:
  name: zentf-split
  version: {{ this.version }}

# Only the scripts that recipes share. build.sh fetches the code and checks it against releases.yaml,
# because a `url` here could not follow your pip index, nor change from row to row: conda-build
# fetches the source before it knows the variant. So the scripts apply the patches too.
source:
  - path: ../_shared
    folder: shared

# build.sh gets a wheel, and the install scripts make conda packages of it.
build:
  number: {{ number }}
  force_use_keys:  # conda-build does not see a key that only `set` reads
    - tf
    - origin
  script_env:
    {%- for variable in this.script_env %}
    - {{ variable }}
    {%- endfor %}
    # conda-build pastes these into a script, so paths are percent-encoded.
    - SOURCE_DIR={{ source_dir | urlencode }}
    - PATCH_FILES={{ patch_files | urlencode }}

requirements:
  build:
    - unzip
    {%- if origin == "source" %}
    - bazel {{ this.bazel }}.*
    - sysroot_{{ target_platform }} {{ this.glibc }}.*  # not stdlib(): it differs by release
    - auditwheel
    - binutils
    - git
    - libarchive
    - patch
    - patchelf
    - perl >=5.32
    - python >=3.9
    - rsync
    - zip
    # With gcc, which ZenDNN's rule calls by name.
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
    - tensorflow =={{ tf }}
    - tensorflow-abi =={{ this.abi }}
    {%- for spec in this.source_host %}
    - {{ spec }}
    {%- endfor %}
    {%- endif %}

outputs:
  # For Python.
  - name: zentf
    script: install.sh
    build: &repackaged
      number: {{ number }}
      string: {{ string }}
      track_features:
        {%- for feature in this.track_features %}
        - {{ feature }}
        {%- endfor %}
      # conda-build's passes over binaries take minutes on a gigabyte. The scripts set run paths and
      # compile Python files themselves, and `tensorsmith build` checks the libraries.
      binary_relocation: false
      detect_binary_files_with_prefix: false
      overlinking_ignore_patterns:
        - "*"
      skip_compile_pyc:
        - "*"
      merge_build_host: false
      script_env:
        {%- for variable in this.script_env %}
        - {{ variable }}
        {%- endfor %}
    requirements:
      build:
        - patch
      host:
        - python
        - pip
      run:
        - python
        - {{ pin_subpackage("libzentf", exact=True) }}
        - tensorflow =={{ tf }}
        - tensorflow-abi =={{ this.abi }}
        {%- for spec in this.requires %}
        - {{ spec }}
        {%- endfor %}
    test:
      requires:
        - pip
      script: run_test.py

  # The plug-in. C++ and Java load it too, with no Python.
  - name: libzentf
    script: install_plugin.sh
    build:
      <<: *repackaged
      number: {{ lib_number }}
      string: {{ lib_string }}
      skip: true  # [reuse_libraries]
      run_exports:
        - {{ pin_subpackage("libzentf", max_pin="x.x.x") }}
    requirements:
      build:
        # The shim uses TensorFlow's C++ interface, so it takes the line's clang and not compiler().
        - clangxx_impl_{{ target_platform }} {{ this.clang }}.*
        - libstdcxx-devel_{{ target_platform }} 13.*
        - {{ stdlib("c") }}
        - patchelf
        - pkg-config
        - python >=3.9
        - unzip
      host:
        - libtensorflow_cc =={{ tf }}
        - tensorflow-abi =={{ this.abi }}
      run:
        - libgomp
        - libtensorflow =={{ tf }}
        - tensorflow-abi =={{ this.abi }}
        - __glibc >={{ this.glibc }}
        - libgcc >={{ 14 if origin == "source" else 13 }}
        - libstdcxx >={{ 14 if origin == "source" else 13 }}

about:
  home: https://www.amd.com/en/developer/zendnn.html
  license: Apache-2.0
  license_family: Apache
  license_file:
    - shared/Apache-2.0.txt
    - NOTICE
  summary: AMD's ZenDNN plug-in for TensorFlow inference on EPYC and Ryzen CPUs
  description: |
    Replaces matrix products, convolutions and other ops with ZenDNN's kernels. It stays unloaded
    until TF_ENABLE_ZENDNN_OPTS=1 is set.
  doc_url: https://github.com/amd/ZenDNN-tensorflow-plugin#readme
  dev_url: https://github.com/amd/ZenDNN-tensorflow-plugin

extra:
  feedstock-name: zentf
  recipe-maintainers:
    - tensorsmith
