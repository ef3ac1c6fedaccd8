# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The pins of each build that can exist, for shared/this.j2.
recipe: tensorflow-io
default:
  tf: 2.16.2
  python: '3.11'
  origin: wheel
builds:
  tensorflow-io-2.16.2-py39-wheel:
    version: 0.37.1
    clang: 17
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-io==0.37.1:3.9:43e8234271e39aece83edb2595b0e47dbc056984b95f3dc3d26cd4f9433944ef
      - tensorflow-io-gcs-filesystem==0.37.1:3.9:0df00891669390078a003cedbdd3b8e645c718b111917535fa1d7725e95cdb95
    requires: &id001 []
    patches: []
  tensorflow-io-2.16.2-py310-wheel:
    version: 0.37.1
    clang: 17
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-io==0.37.1:3.10:dee4a2d6c3586bda78d747d003d063ec503c6ac124c24d4dfcf4f105cd9309a1
      - tensorflow-io-gcs-filesystem==0.37.1:3.10:9679b36e3a80921876f31685ab6f7270f3411a4cc51bc2847e80d0e4b5291e27
    requires: *id001
    patches: []
  tensorflow-io-2.16.2-py311-wheel:
    version: 0.37.1
    clang: 17
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-io==0.37.1:3.11:b072ae78143df8f786d3cbb9060b76f17f966824dd1e7906d3252c79525d2358
      - tensorflow-io-gcs-filesystem==0.37.1:3.11:ee7c8ee5fe2fd8cb6392669ef16e71841133041fee8a330eff519ad9b36e4556
    requires: *id001
    patches: []
  tensorflow-io-2.16.2-py312-wheel:
    version: 0.37.1
    clang: 17
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-io==0.37.1:3.12:1abf9b8db2faa37c94aed7fef267c93e0fba30b6ec30f857a39ea7e89bf3748d
      - tensorflow-io-gcs-filesystem==0.37.1:3.12:286389a203a5aee1a4fa2e53718c661091aa5fea797ff4fa6715ab8436b02e6c
    requires: *id001
    patches: []
refusals:
  - when:
      tf:
        - 2.22.0
      origin:
        - source
    reason: the Bazel version and the configs of TensorFlow 2.22 are not known, so it is wheel only
  - when:
      tf:
        - 2.20.0
        - 2.21.0
        - 2.22.0
    reason: tensorflow-io 0.37.1, its last release, imports on TensorFlow 2.18 and later, but every op fails
