package:
  name: parts
  version: "1.0"

source:
  - path: workspace
  - path: ../_shared
    folder: shared

build:
  script_env:
    - TENSORSMITH_CACHE
    - TENSORSMITH_BAZELRC

requirements:
  build:
    - bazel 7.7.*
    - clangxx_impl_{{ target_platform }} {{ cxx_compiler_version }}.*
    - lld {{ cxx_compiler_version }}.*
    - libstdcxx-devel_{{ target_platform }} 15.*
    - {{ stdlib("c") }}
    - python >=3.9
  host:
    - zlib
  run:
    - libgcc >=15
    - libstdcxx >=15

test:
  commands:
    - parts | grep '^300 '
