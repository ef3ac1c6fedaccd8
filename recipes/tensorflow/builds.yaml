# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The pins of each build that can exist, for shared/this.j2.
recipe: tensorflow
default:
  tf: 2.20.0
  flavor: cpu
  python: '3.11'
  origin: wheel
builds:
  tensorflow-2.16.2-cpu-py39-wheel:
    version: 2.16.2
    clang: 17
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.16.2:3.9:8a7e0db8a1aa67255cdadac48cb8117fe09b3742d8397998f69bf01905c1f2de
    requires: &id001
      - absl-py >=1.0.0
      - astunparse >=1.6.0
      - gast >=0.2.1,!=0.5.0,!=0.5.1,!=0.5.2
      - google-pasta >=0.1.1
      - grpcio >=1.24.3,<2
      - h5py >=3.10.0
      - keras >=3.0.0,<4
      - ml_dtypes >=0.3.1,<0.4
      - numpy >=1.26.0,<2
      - opt_einsum >=2.3.2
      - packaging
      - protobuf >=4.21.6,<5
      - python-flatbuffers >=23.5.26
      - requests >=2.21.0,<3
      - setuptools <81
      - six >=1.12.0
      - tensorboard >=2.16,<2.17
      - termcolor >=1.1.0
      - typing_extensions >=3.6.6
      - wrapt >=1.11.0
    patches:
      - apply-environment-settings.patch
  tensorflow-2.16.2-cpu-py310-wheel:
    version: 2.16.2
    clang: 17
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.16.2:3.10:58f4f8e3a3304110b9d3d24d3b1f73e690f9b5bf88738b88d2f1e63ba337fb8c
    requires: *id001
    patches:
      - apply-environment-settings.patch
  tensorflow-2.16.2-cpu-py311-wheel:
    version: 2.16.2
    clang: 17
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.16.2:3.11:c855cb6bf05d32dd5928086b03a5f6b4189b63c22b95e017703cbee4291023ca
    requires: *id001
    patches:
      - apply-environment-settings.patch
  tensorflow-2.16.2-cpu-py312-wheel:
    version: 2.16.2
    clang: 17
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.16.2:3.12:8ec09acc09534017e02318456f77e96947b2ab4d24d2eb580541405c45ea3b70
    requires: *id001
    patches:
      - apply-environment-settings.patch
  tensorflow-2.20.0-cpu-py39-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.20.0:3.9:90cf8009bdf60297c23e098b574e053faa5d7872857df110fe13fc58cfa8b5db
    requires: &id002
      - absl-py >=1.0.0
      - astunparse >=1.6.0
      - gast >=0.2.1,!=0.5.0,!=0.5.1,!=0.5.2
      - google-pasta >=0.1.1
      - grpcio >=1.24.3,<2
      - h5py >=3.11.0
      - keras >=3.10.0,<4
      - ml_dtypes >=0.5.1,<1
      - numpy >=1.26.0,<3
      - opt_einsum >=2.3.2
      - packaging
      - protobuf >=5.28.0
      - python-flatbuffers >=24.3.25
      - requests >=2.21.0,<3
      - setuptools <81
      - six >=1.12.0
      - tensorboard >=2.20.0,<2.21
      - termcolor >=1.1.0
      - typing_extensions >=3.6.6
      - wrapt >=1.11.0
    patches:
      - apply-environment-settings.patch
      - keep-symbols-private.patch
  tensorflow-2.20.0-cpu-py310-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.20.0:3.10:1a3ef238410543ee884b64d222775727504407395785d3719a9ee8d016d1c583
    requires: *id002
    patches:
      - apply-environment-settings.patch
      - keep-symbols-private.patch
  tensorflow-2.20.0-cpu-py311-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.20.0:3.11:cf756bbe2d256e942ab5d0ad2c858fb40017581494febdb4387c149b1afde780
    requires: *id002
    patches:
      - apply-environment-settings.patch
      - keep-symbols-private.patch
  tensorflow-2.20.0-cpu-py312-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.20.0:3.12:c7a9224185818094ed95c4e114d3efe77241db35fbf0b75251fb2bf6222dd6a7
    requires: *id002
    patches:
      - apply-environment-settings.patch
      - keep-symbols-private.patch
  tensorflow-2.20.0-cpu-py313-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.20.0:3.13:da6e7791e5e10ec84e6225c45e04fee05f33d7b828c9b61cc905f4146f7c64b5
    requires: *id002
    patches:
      - apply-environment-settings.patch
      - keep-symbols-private.patch
refusals:
  - when:
      tf:
        - 2.20.0
        - 2.21.0
        - 2.22.0
      flavor:
        - cuda-trt
    reason: TensorFlow dropped TensorRT in 2.18; 2.16.2 is the line that has it
  - when:
      flavor:
        - avx2
        - avx512
      origin:
        - wheel
    reason: upstream's wheel is not compiled for AVX2 or AVX-512, so these flavors need a source build
  - when:
      tf:
        - 2.22.0
      origin:
        - source
    reason: the Bazel version and the configs of TensorFlow 2.22 are not known, so it is wheel only
