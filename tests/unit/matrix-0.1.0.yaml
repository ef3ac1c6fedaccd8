# Everything that tensorsmith can build. docs/matrix.md describes each key.
# After an edit, `./tensorsmith rerender` (or the next `build`) passes it on to the recipes.
format: 1

defaults:
  tf: 2.20.0
  flavor: cpu
  python: "3.11"
  origin: wheel

# A flavor says how the code was compiled. For one device, the solver takes the highest rank.
flavors:
  cpu: {device: cpu, rank: 0, march: x86-64}
  avx2: {device: cpu, rank: 1, march: x86-64-v3}
  avx512: {device: cpu, rank: 2, march: x86-64-v4}
  cuda: &cuda
    device: cuda
    rank: 1
    march: x86-64-v3
    gpu_archs: [sm_52, sm_60, sm_70, sm_75, sm_80, sm_86, sm_89, compute_90]
  cuda-trt: {<<: *cuda, rank: 0}
  rocm:
    device: rocm
    rank: 0
    march: x86-64-v3
    gpu_archs: [gfx900, gfx906, gfx908, gfx90a, gfx1030]

# The names that conda and micromamba give to CPUs (__archspec), by the x86-64 level that they
# reach. On a CPU that is not listed, the solver takes flavor cpu.
cpu_levels:
  3: [x86_64_v3, haswell, broadwell, skylake, mic_knl, cannonlake, excavator, zen, zen2, zen3]
  4: [x86_64_v4, skylake_avx512, cascadelake, icelake, sapphirerapids, zen4, zen5]

# `clang` is the major version that compiled upstream's wheel. With the line, it is the ABI.
lines:
  2.16.2:
    pythons: ["3.9", "3.10", "3.11", "3.12"]
    clang: 17
  2.20.0:
    pythons: ["3.9", "3.10", "3.11", "3.12", "3.13"]
    clang: 18
  2.21.0:
    pythons: ["3.10", "3.11", "3.12", "3.13"]
    clang: 18
  2.22.0:
    pythons: ["3.10", "3.11", "3.12", "3.13", "3.14"]
    clang: 18

# What cannot exist. The first entry that matches gives the reason.
refusals:
  - when: {flavor: cuda-trt, tf: ">=2.18"}
    reason: TensorFlow dropped TensorRT in 2.18; 2.16.2 is the line that has it
  - when: {recipe: tensorflow, flavor: [avx2, avx512], origin: wheel}
    reason: upstream's wheel is not compiled for AVX2 or AVX-512, so these flavors need a source build
  - when: {tf: ">=2.22", origin: source}
    reason: the Bazel version and the configs of TensorFlow 2.22 are not known, so it is wheel only
  - when: {recipe: tensorflow-io, tf: ">=2.18"}
    reason: tensorflow-io 0.37.1, its last release, imports on TensorFlow 2.18 and later, but every op fails
  - when: {recipe: zentf, tf: "<2.20"}
    reason: zentf 5.2.0 is compiled against TensorFlow 2.20
  - when: {recipe: tfcompile, origin: source}
    reason: the compiler and the runtime's source both come from TensorFlow's wheel
  - when: {recipe: tfcompile, flavor: [cuda, cuda-trt, rocm]}
    reason: XLA compiles ahead of time for CPUs only
  - when: {recipe: tensorflow-text, tf: 2.16.2, python: "3.12"}
    reason: tensorflow-text 2.16 has neither a wheel nor a lock file for Python 3.12

recipes:
  tensorflow:
    axes: [tf, flavor, python, origin]
    origins:
      wheel: [cpu]
    releases:
      2.16.2:
        glibc: "2.17"
        requires:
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
          - setuptools <81 # tensorboard imports pkg_resources, which later releases drop
          - six >=1.12.0
          - tensorboard >=2.16,<2.17
          - termcolor >=1.1.0
          - typing_extensions >=3.6.6
          - wrapt >=1.11.0
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.9": 8a7e0db8a1aa67255cdadac48cb8117fe09b3742d8397998f69bf01905c1f2de
              "3.10": 58f4f8e3a3304110b9d3d24d3b1f73e690f9b5bf88738b88d2f1e63ba337fb8c
              "3.11": c855cb6bf05d32dd5928086b03a5f6b4189b63c22b95e017703cbee4291023ca
              "3.12": 8ec09acc09534017e02318456f77e96947b2ab4d24d2eb580541405c45ea3b70
      2.20.0:
        glibc: "2.17"
        requires:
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
          - setuptools <81 # tensorboard imports pkg_resources, which later releases drop
          - six >=1.12.0
          - tensorboard >=2.20.0,<2.21
          - termcolor >=1.1.0
          - typing_extensions >=3.6.6
          - wrapt >=1.11.0
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.9": 90cf8009bdf60297c23e098b574e053faa5d7872857df110fe13fc58cfa8b5db
              "3.10": 1a3ef238410543ee884b64d222775727504407395785d3719a9ee8d016d1c583
              "3.11": &tensorflow-cpu-2-20-py311 cf756bbe2d256e942ab5d0ad2c858fb40017581494febdb4387c149b1afde780
              "3.12": c7a9224185818094ed95c4e114d3efe77241db35fbf0b75251fb2bf6222dd6a7
              "3.13": da6e7791e5e10ec84e6225c45e04fee05f33d7b828c9b61cc905f4146f7c64b5

  zentf:
    axes: [tf, python, origin]
    origins: [wheel]
    needs: [tensorflow]
    releases:
      2.20.0:
        version: 5.2.0
        glibc: "2.27"
        wheels:
          - name: zentf
            sha256:
              "3.9": 17a42d4af2d918dc9eb80df28b9789f2d0da8448e184d84211c77c19d38efcb5
              "3.10": 9bf5f275c2e08c67a86409c3fdc25798f3c9351bd3f10af4aee168e0ccfa3a72
              "3.11": 89832a7707a90fce83eb210c8a65f96f12d5fde66c12347fd48c22bdf1931c70
              "3.12": 6605c70dee424560621def6ee4a9e4b02c3a71c86adf98eeffe35bbb67e42ee4
              "3.13": c9bbdb2937bdfd2888cdd88f99f29658a216eb16d82313cfad51afe7e37a4158

  tensorflow-text:
    axes: [tf, python, origin]
    origins: [wheel]
    needs: [tensorflow]
    releases:
      2.16.2:
        version: 2.16.1
        glibc: "2.17"
        wheels:
          - name: tensorflow-text
            sha256:
              "3.9": e54c5691b64d0a9a810c0fa82281449ee63f80ca4103855a77c17a8b33d19f32
              "3.10": b1f67d810d2b1fa5480c82721bec6ed140765a3bf7a50830cf5a6f413fb0d867
              "3.11": ad20018b92a4c8403a488edf68b6a7304062c67171bbbf54ef857b9177a63bf2
      2.20.0:
        version: 2.20.1
        glibc: "2.17"
        wheels:
          - name: tensorflow-text
            sha256:
              "3.9": 16e072589b478dd28a16094861d2b2a2f975f6851dbbf08f5d8a2b876b4c71dc
              "3.10": b7412ccfa5328d07bb4ea818861721161ee19c5c3e5ef8b16e3e90830e1abc28
              "3.11": 6d4572c349932bb08b045919813e835760f194c78b073ce43da2c1b68fba854e
              "3.12": d2a126e6be1629da8f663420dd987eaafda202985c0da0cd4a96aca50841caa7
              "3.13": b8cfe52d77df2128d794d5a595c12ad958c0269c379bcbc9bbf72368d81c770a

  tensorflow-io:
    axes: [tf, python, origin]
    origins: [wheel]
    needs: [tensorflow]
    releases:
      2.16.2:
        version: 0.37.1
        glibc: "2.17"
        wheels:
          - name: tensorflow-io
            sha256:
              "3.9": 43e8234271e39aece83edb2595b0e47dbc056984b95f3dc3d26cd4f9433944ef
              "3.10": dee4a2d6c3586bda78d747d003d063ec503c6ac124c24d4dfcf4f105cd9309a1
              "3.11": b072ae78143df8f786d3cbb9060b76f17f966824dd1e7906d3252c79525d2358
              "3.12": 1abf9b8db2faa37c94aed7fef267c93e0fba30b6ec30f857a39ea7e89bf3748d
          - name: tensorflow-io-gcs-filesystem
            sha256:
              "3.9": 0df00891669390078a003cedbdd3b8e645c718b111917535fa1d7725e95cdb95
              "3.10": 9679b36e3a80921876f31685ab6f7270f3411a4cc51bc2847e80d0e4b5291e27
              "3.11": ee7c8ee5fe2fd8cb6392669ef16e71841133041fee8a330eff519ad9b36e4556
              "3.12": 286389a203a5aee1a4fa2e53718c661091aa5fea797ff4fa6715ab8436b02e6c

  tfcompile:
    axes: [tf, flavor, origin]
    origins:
      wheel: [cpu, avx2, avx512]
    needs: [tensorflow]
    default: false # it compiles for minutes, so `build` makes it only when it is named
    releases:
      2.20.0:
        glibc: "2.17"
        host: [libabseil 20250127.*] # the release in the wheel's include/absl/base/config.h
        # For the runtime's source and headers, which are the same in every Python's wheel.
        wheels:
          - name: tensorflow-cpu
            sha256:
              "3.11": *tensorflow-cpu-2-20-py311
