# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The pins of each build that can exist, for shared/this.j2.
recipe: zentf
default:
  tf: 2.20.0
  python: '3.11'
  origin: wheel
builds:
  zentf-2.20.0-py39-wheel:
    version: 5.2.0
    clang: 18
    glibc: '2.27'
    first_number: 0
    wheels:
      - zentf==5.2.0:3.9:17a42d4af2d918dc9eb80df28b9789f2d0da8448e184d84211c77c19d38efcb5
    requires: &id001 []
    patches: []
  zentf-2.20.0-py310-wheel:
    version: 5.2.0
    clang: 18
    glibc: '2.27'
    first_number: 0
    wheels:
      - zentf==5.2.0:3.10:9bf5f275c2e08c67a86409c3fdc25798f3c9351bd3f10af4aee168e0ccfa3a72
    requires: *id001
    patches: []
  zentf-2.20.0-py311-wheel:
    version: 5.2.0
    clang: 18
    glibc: '2.27'
    first_number: 0
    wheels:
      - zentf==5.2.0:3.11:89832a7707a90fce83eb210c8a65f96f12d5fde66c12347fd48c22bdf1931c70
    requires: *id001
    patches: []
  zentf-2.20.0-py312-wheel:
    version: 5.2.0
    clang: 18
    glibc: '2.27'
    first_number: 0
    wheels:
      - zentf==5.2.0:3.12:6605c70dee424560621def6ee4a9e4b02c3a71c86adf98eeffe35bbb67e42ee4
    requires: *id001
    patches: []
  zentf-2.20.0-py313-wheel:
    version: 5.2.0
    clang: 18
    glibc: '2.27'
    first_number: 0
    wheels:
      - zentf==5.2.0:3.13:c9bbdb2937bdfd2888cdd88f99f29658a216eb16d82313cfad51afe7e37a4158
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
        - 2.16.2
    reason: zentf 5.2.0 is compiled against TensorFlow 2.20
