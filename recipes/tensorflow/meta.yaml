# README.md has a table of these packages, and says what each field of `this` holds.

{#- The variant keys in conda_build_config.yaml choose one build, and `this` is its row in builds.json.
    conda-build's first pass has no variant yet, and reads the default row. #}
{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, tf, flavor, PY_VER, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{%- if (wheel_file if origin == "wheel" else source_dir or patch_files or gpu_archs) %}
{#- A build from your own input has another name and number, which the row also gives. #}
{% set this = dict(this, **this.get("own", {})) %}
{%- endif %}
{#- Jinja cannot raise an error, but conda-build stops and prints the name of a missing template. #}
{% if this.refusal %}{% include this.refusal %}{% endif %}

{#- The optional key `revision` picks a later build number, and `checksum` stands for your own input. #}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set digest = (checksum or patch_checksum or this.digest)[:10] %}
{% set string = this.label ~ "_h" ~ digest ~ "_" ~ number %}
{#- The libraries have a name of their own, as every Python can share them. #}
{% set lib_number = range(*this.numbers)[(lib_revision or revision) | int] if lib_revision or revision else this.lib_number %}
{% set lib_digest = (checksum or patch_checksum or this.lib_digest)[:10] %}
{% set lib_string = this.lib_label ~ "_h" ~ lib_digest ~ "_" ~ lib_number %}

{% set version = this.version %}
{% set cuda = this.device == "cuda" %}
{#- The compiler that made the code, such as clang18. With the version, it is the C++ ABI. #}
{% set made_by = wheel_compiler if wheel_file and wheel_compiler else this.compiler %}
{% set string = string | replace(this.compiler, made_by) %}
{% set lib_string = lib_string | replace(this.compiler, made_by) %}
{% set tensorrt = (tensorrt_version or this.tensorrt).split(".") if this.tensorrt else none %}

package:
  name: tensorflow-split
  version: {{ version }}

# Only the scripts that recipes share. build.sh fetches the pinned wheel with your pip settings,
# or upstream's archive through a cache, and checks it against the checksum in releases.yaml.
source:
  - path: ../_shared
    folder: shared

# build.sh gets a wheel: upstream's, your own, or one that it compiles. The outputs repackage it.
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
    # conda-build pastes these into a script, so paths are percent-encoded.
    - SOURCE_DIR={{ source_dir | urlencode }}
    - PATCH_FILES={{ patch_files | urlencode }}
    - WHEEL_FILE={{ wheel_file | urlencode }}
    - OWN_GPU_ARCHS={{ gpu_archs | urlencode }}
    {%- if this.device == "rocm" %}
    - ROCM_ROOT={{ (environ.get("ROCM_PATH") or "/opt/rocm") | urlencode }}
    {%- endif %}

requirements:
  build:
    - unzip
    {%- if origin == "source" %}
    - bazel {{ this.bazel }}.*
    # Not compiler() and stdlib(): their versions differ by release, and Bazel sets its own flags.
    - clangxx_impl_{{ target_platform }} {{ this.clang }}.*
    - lld {{ this.clang }}.*
    - libstdcxx-devel_{{ target_platform }} <14  # upstream's code counts on what older headers include
    - sysroot_{{ target_platform }} {{ this.glibc }}.*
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
    {%- if origin == "source" and cuda %}
    - cuda-cudart-dev
    - cuda-cupti-dev
    - cuda-driver-dev
    - cuda-nvml-dev
    - cuda-nvrtc-dev
    - cuda-nvtx-dev
    - libcublas-dev
    - libcufft-dev
    - libcurand-dev
    - libcusolver-dev
    - libcusparse-dev
    - libnvjitlink-dev
    - cuda-cudart-static
    - cuda-profiler-api
    {%- endif %}
    {%- if origin == "source" and tensorrt %}
    - tensorrt >={{ tensorrt[0] }}.{{ tensorrt[1] }},{{ tensorrt[0] }}.*
    {%- endif %}

outputs:
  # ---- The three packages that hold files. In a CUDA build, their names end in -cuda. ----
  {% set suffix = "-cuda" if cuda else "" %}

  # The Python package, with links to the libraries and the headers, which the next two hold.
  - name: tensorflow-base{{ suffix }}
    script: install.sh
    build: &repackaged
      number: {{ number }}
      string: {{ string }}
      # The solver prefers fewer features: none for CUDA, one for the CPU, two for ROCm.
      track_features:
        {%- for feature in this.track_features %}
        - {{ feature }}
        {%- endfor %}
      run_exports: &python_exports
        - tensorflow-abi =={{ version }}.{{ made_by }}
        - tensorflow =={{ version }}
      # conda-build's passes over binaries take minutes on a gigabyte. The scripts set run paths and
      # compile Python files themselves, and `tensorsmith build` checks the libraries.
      binary_relocation: false
      detect_binary_files_with_prefix: false
      overlinking_ignore_patterns:
        - "*"
      skip_compile_pyc:
        - "*"
      merge_build_host: false
      missing_dso_whitelist:  # NVIDIA's driver and all of ROCm are the system's
        {%- if cuda %}
        - "*/libcuda.so*"
        - "*/libnvidia-ml.so*"
        {%- elif this.device == "rocm" %}
        - "*/libamd*"
        - "*/libhip*"
        - "*/libhsa*"
        - "*/libMIOpen*"
        - "*/librccl*"
        - "*/libroc*"
        {%- endif %}
      script_env:
        {%- for variable in this.script_env %}
        - {{ variable }}
        {%- endfor %}
        - WHEEL_FILE={{ wheel_file | urlencode }}
        {%- if this.device == "rocm" %}
        - ROCM_ROOT={{ (environ.get("ROCM_PATH") or "/opt/rocm") | urlencode }}
        {%- endif %}
    requirements:
      build:
        - patch
        - patchelf
        - unzip
        - zip
      host:
        - python
        - pip
      run:
        - python
        - {{ pin_subpackage("libtensorflow_cc" ~ suffix, exact=True) }}
        - __glibc >={{ wheel_glibc if wheel_file and wheel_glibc else this.glibc }}
        - libgcc >=13
        - libstdcxx >=13
        # numpy, keras, protobuf and the rest: the release's `requires` in releases.yaml.
        {%- for spec in this.requires %}
        - {{ spec }}
        {%- endfor %}
        {%- if cuda %}
        - libtensorflow_cc =={{ version }}
        {%- endif %}
      run_constrained:
        # What is known to fail beside it: see constraints.yaml.
        {%- for spec in this.constraints %}
        - {{ spec }}
        {%- endfor %}
        {%- if cuda %}
        - tensorflow-base =={{ version }} *_h{{ digest }}_*
        {%- endif %}

  # The two large libraries, and the C interface. It needs no Python.
  - name: libtensorflow{{ suffix }}
    script: install_c.sh
    build: &library
      <<: *repackaged
      number: {{ lib_number }}
      string: {{ lib_string }}
      skip: true  # [reuse_libraries]
      run_exports: &library_exports
        - tensorflow-abi =={{ version }}.{{ made_by }}
        - libtensorflow =={{ version }}
    requirements:
      build:
        - patchelf
        - python >=3.9
        - unzip
      run:
        - tensorflow-abi =={{ version }}.{{ made_by }}
        - __glibc >={{ wheel_glibc if wheel_file and wheel_glibc else this.glibc }}
        - libgcc >=13
        - libstdcxx >=13
        {%- if this.cpu_level %}
        - tensorsmith-cpu-level >={{ this.cpu_level }}  # installs only on a CPU of that x86-64 level
        {%- endif %}
        # CUDA's libraries: the release's `cuda` in releases.yaml.
        {%- for spec in this.cuda %}
        - {{ spec }}
        {%- endfor %}
        {%- if tensorrt %}
        - tensorrt >={{ tensorrt[0] }}.{{ tensorrt[1] }},{{ tensorrt[0] }}.*
        {%- endif %}
      run_constrained:
        {%- for spec in this.lib_constraints %}
        - {{ spec }}
        {%- endfor %}
        {%- if cuda %}
        - __cuda >={{ this.driver }}  # no driver will do, but not one that is too old
        - libtensorflow =={{ version }} *_h{{ lib_digest }}_*  # another build's has the same files
        {%- endif %}

  # The C++ headers.
  - name: libtensorflow_cc{{ suffix }}
    script: install_cc.sh
    build:
      <<: *library
    requirements:
      build:
        - unzip
      run:
        - {{ pin_subpackage("libtensorflow" ~ suffix, exact=True) }}
        {%- if cuda %}
        - libtensorflow =={{ version }}
      run_constrained:
        - libtensorflow_cc =={{ version }} *_h{{ lib_digest }}_*
        {%- endif %}

  # ---- The rest are empty. ----

  # What compiled extensions depend on. It admits only a TensorFlow that they can load into.
  - name: tensorflow-abi
    version: {{ version }}.{{ made_by }}
    build:
      number: {{ lib_number }}
      string: h{{ lib_digest }}_{{ lib_number }}
      skip: true  # [reuse_libraries]
    requirements:
      run_constrained:
        - tensorflow-base =={{ version }} *_{{ made_by }}_*
        - libtensorflow =={{ version }} *_{{ made_by }}_*

{%- if not cuda %}

  # What people install.
  - name: tensorflow
    build:
      number: {{ number }}
      string: {{ string }}
      track_features:
        {%- for feature in this.track_features %}
        - {{ feature }}
        {%- endfor %}
      run_exports: *python_exports
    requirements:
      run:
        - {{ pin_subpackage("tensorflow-base", exact=True) }}
        {%- for spec in this.companions %}
        - {{ spec }}
        {%- endfor %}
    test:
      requires:
        - pip
      script: run_test.py

  # tensorflow-cpu or tensorflow-rocm. Installed by name, it keeps the device through later updates.
  - name: tensorflow-{{ this.device }}
    build:
      number: {{ number }}
      string: {{ string }}
      run_exports: *python_exports
    requirements:
      run:
        - {{ pin_subpackage("tensorflow", exact=True) }}

{%- else %}

  # A CUDA build must rank first where there is a driver, and last where there is none, but a package
  # has only one rank. So the four usual names are each made twice, by the variant key nvidia_driver:
  #   required   depends on __cuda, and has no feature
  #   optional   has three features, and build number 0 for pixi, which does not count features.
  #              The solver takes it only when a request such as tensorflow-gpu leaves nothing else.
  - name: tensorflow-base
    build: &usual_name
      force_use_keys: nvidia_driver  # as an item of a list, it would make build.sh run twice
      {%- if nvidia_driver == "required" %}
      number: {{ number }}
      string: {{ string }}
      {%- else %}
      number: 0
      string: {{ string | replace("_h" ~ digest, "_nodriver_h" ~ digest) }}
      track_features:
        - tensorsmith-demerit-1
        - tensorsmith-demerit-2
        - tensorsmith-demerit-3
        {%- if this.is_later_cuda %}
        - tensorsmith-demerit-4  # with no driver to go by, CUDA 12 suits more machines
        {%- endif %}
      {%- endif %}
      run_exports: *python_exports
    requirements:
      run:
        - {{ pin_subpackage("tensorflow-base-cuda", exact=True) }}
        - __cuda >={{ this.driver }}  # [nvidia_driver == "required"]
      run_constrained:
        {%- for spec in this.constraints %}
        - {{ spec }}
        {%- endfor %}

  # What people install.
  - name: tensorflow
    build:
      <<: *usual_name
    requirements:
      run:
        - {{ pin_subpackage("tensorflow-base-cuda", exact=True) }}
        - tensorflow-base =={{ version }}
        - __cuda >={{ this.driver }}  # [nvidia_driver == "required"]
        {%- for spec in this.companions %}
        - {{ spec }}
        {%- endfor %}
    {%- if nvidia_driver != "required" %}
    # This one installs on any machine, so it has the test.
    test:
      requires:
        - pip
      files:
        - check_cuda.py
      script: run_test.py
    {%- endif %}

  - name: libtensorflow
    build: &usual_library_name
      <<: *usual_name
      {%- if nvidia_driver == "required" %}
      number: {{ lib_number }}
      string: {{ lib_string }}
      {%- else %}
      string: {{ lib_string | replace("_h" ~ lib_digest, "_nodriver_h" ~ lib_digest) }}
      {%- endif %}
      skip: true  # [reuse_libraries]
      run_exports: *library_exports
    requirements:
      run:
        - {{ pin_subpackage("libtensorflow-cuda", exact=True) }}
        - __cuda >={{ this.driver }}  # [nvidia_driver == "required"]
      run_constrained:
        {%- for spec in this.lib_constraints %}
        - {{ spec }}
        {%- endfor %}

  - name: libtensorflow_cc
    build:
      <<: *usual_library_name
    requirements:
      run:
        - {{ pin_subpackage("libtensorflow_cc-cuda", exact=True) }}
        - __cuda >={{ this.driver }}  # [nvidia_driver == "required"]

  # Installed by name, it keeps the device through later updates.
  - name: tensorflow-gpu
    build: &choice
      {%- if this.is_later_cuda %}
      <<: *usual_name  # made twice too, or its higher number would win with no driver
      {%- else %}
      number: {{ number }}
      string: {{ string }}
      run_exports: *python_exports
      {%- endif %}
    requirements:
      run:
        - {{ pin_subpackage("tensorflow-base-cuda", exact=True) }}
        - tensorflow =={{ version }}
        {%- if this.is_later_cuda %}
        - __cuda >={{ this.driver }}  # [nvidia_driver == "required"]
        {%- endif %}

  {%- if tensorrt %}

  - name: tensorflow-tensorrt
    build:
      <<: *choice
    requirements:
      run:
        - {{ pin_subpackage("tensorflow-base-cuda", exact=True) }}
        - tensorflow =={{ version }}
  {%- endif %}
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
