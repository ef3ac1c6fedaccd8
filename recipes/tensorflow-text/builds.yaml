# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The pins of each build that can exist, for shared/this.j2.
recipe: tensorflow-text
default:
  tf: 2.20.0
  python: '3.11'
  origin: wheel
builds:
  tensorflow-text-2.16.2-py39-wheel:
    version: 2.16.1
    clang: 17
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.16.1:3.9:e54c5691b64d0a9a810c0fa82281449ee63f80ca4103855a77c17a8b33d19f32
    requires: &id001 []
    patches: []
  tensorflow-text-2.16.2-py310-wheel:
    version: 2.16.1
    clang: 17
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.16.1:3.10:b1f67d810d2b1fa5480c82721bec6ed140765a3bf7a50830cf5a6f413fb0d867
    requires: *id001
    patches: []
  tensorflow-text-2.16.2-py311-wheel:
    version: 2.16.1
    clang: 17
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.16.1:3.11:ad20018b92a4c8403a488edf68b6a7304062c67171bbbf54ef857b9177a63bf2
    requires: *id001
    patches: []
  tensorflow-text-2.20.0-py39-wheel:
    version: 2.20.1
    clang: 18
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.20.1:3.9:16e072589b478dd28a16094861d2b2a2f975f6851dbbf08f5d8a2b876b4c71dc
    requires: &id002 []
    patches: []
  tensorflow-text-2.20.0-py310-wheel:
    version: 2.20.1
    clang: 18
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.20.1:3.10:b7412ccfa5328d07bb4ea818861721161ee19c5c3e5ef8b16e3e90830e1abc28
    requires: *id002
    patches: []
  tensorflow-text-2.20.0-py311-wheel:
    version: 2.20.1
    clang: 18
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.20.1:3.11:6d4572c349932bb08b045919813e835760f194c78b073ce43da2c1b68fba854e
    requires: *id002
    patches: []
  tensorflow-text-2.20.0-py312-wheel:
    version: 2.20.1
    clang: 18
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.20.1:3.12:d2a126e6be1629da8f663420dd987eaafda202985c0da0cd4a96aca50841caa7
    requires: *id002
    patches: []
  tensorflow-text-2.20.0-py313-wheel:
    version: 2.20.1
    clang: 18
    glibc: '2.17'
    first_number: 0
    wheels:
      - tensorflow-text==2.20.1:3.13:b8cfe52d77df2128d794d5a595c12ad958c0269c379bcbc9bbf72368d81c770a
    requires: *id002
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
        - 2.16.2
      python:
        - '3.12'
    reason: tensorflow-text 2.16 has neither a wheel nor a lock file for Python 3.12
