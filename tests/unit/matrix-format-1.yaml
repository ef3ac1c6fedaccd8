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
  cuda-trt: {<<: *cuda, rank: 0, needs: [tensorrt]}
  rocm:
    device: rocm
    rank: 0
    march: x86-64-v3
    gpu_archs: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1200, gfx1201]

# The names that conda and micromamba give to CPUs (__archspec), by the x86-64 level that they
# reach. On a CPU that is not listed, the solver takes flavor cpu.
cpu_levels:
  3: [x86_64_v3, haswell, broadwell, skylake, mic_knl, cannonlake, excavator, zen, zen2, zen3]
  4: [x86_64_v4, skylake_avx512, cascadelake, icelake, sapphirerapids, zen4, zen5]

# `clang` is the major version that compiled upstream's wheel. With the line, it is the ABI.
lines:
  2.14.0:
    pythons: ["3.9", "3.10", "3.11"]
    clang: 16
  2.16.2:
    pythons: ["3.9", "3.10", "3.11", "3.12"]
    clang: 17
  2.17.1:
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
  - when: {flavor: [cuda, cuda-trt], tf: "<2.15"}
    reason: TensorFlow takes CUDA 12 only from 2.15 on
  - when: {recipe: tensorflow, flavor: [avx2, avx512], origin: wheel}
    reason: upstream's wheel is not compiled for AVX2 or AVX-512, so these flavors need a source build
  - when: {recipe: tensorflow, flavor: rocm, tf: ">2.14.0", origin: wheel}
    reason: AMD's later wheels are not on pip's index, so download one and give it with --wheel
  - when: {tf: ">=2.22", origin: source}
    reason: the Bazel version and the configs of TensorFlow 2.22 are not known, so it is wheel only
  - when: {recipe: tensorflow-io, tf: ">=2.18"}
    reason: tensorflow-io 0.37.1, its last release, works with 2.16.2 and 2.17.1. On later lines it imports, but every op fails
  - when: {recipe: zentf, tf: "<2.20"}
    reason: zentf 5.2.0 is compiled against TensorFlow 2.20
  - when: {recipe: tfcompile, origin: source}
    reason: the compiler and the runtime's source both come from TensorFlow's wheel
  - when: {recipe: tfcompile, flavor: [cuda, cuda-trt, rocm]}
    reason: XLA compiles ahead of time for CPUs only
  - when: {recipe: tensorflow-text, tf: 2.14.0}
    reason: tensorflow-text 2.14 imports tensorflow-hub, and conda-forge's needs a later TensorFlow
  - when: {recipe: tensorflow-text, tf: 2.16.2, python: "3.12"}
    reason: tensorflow-text 2.16 has neither a wheel nor a lock file for Python 3.12

recipes:
  tensorrt:
    axes: [origin]
    origins: [wheel] # NVIDIA's binaries, from the archive that --archive names
    default: false
    releases:
      8.6.1: # for another version, the archive's own is taken
        glibc: "2.17"
        requires: ["cuda-version >=12,<13", cuda-nvrtc]

  tensorflow:
    axes: [tf, flavor, python, origin]
    origins:
      wheel: [cpu, cuda, cuda-trt, rocm]
      source: [cpu, avx2, avx512, cuda, cuda-trt, rocm]
    releases:
      2.14.0:
        glibc: "2.17"
        requires:
          - absl-py >=1.0.0
          - astunparse >=1.6.0
          - gast >=0.2.1,!=0.5.0,!=0.5.1,!=0.5.2
          - google-pasta >=0.1.1
          - grpcio >=1.24.3,<2
          - h5py >=2.9.0
          - keras >=2.14.0,<2.15
          - ml_dtypes ==0.2.0
          - numpy >=1.23.5,<2 # it is compiled against numpy 1
          - opt_einsum >=2.3.2
          - packaging
          - protobuf >=4.21.6,<5
          - python-flatbuffers >=23.5.26
          - setuptools <81 # tensorboard imports pkg_resources, which later releases drop
          - six >=1.12.0
          - tensorboard >=2.14,<2.15
          - termcolor >=1.1.0
          - typing_extensions >=3.6.6
          - wrapt >=1.11.0,<1.15
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.9": bf7f3d192941560fab0993d102917bc6bf00b1b02ea30b67e52f7a15233468bb
              "3.10": f2e5b562a7abe3ec65e678f54690b970df59238b9dd3f29fe499fc689becb050
              "3.11": 8886642da74839b6cadcbc2f748ebdfc20e83b71f2069686485f9a186bff1b07
          - name: tensorflow-rocm
            version: 2.14.0.600
            flavor: rocm
            compiler: gcc9
            sha256:
              "3.9": c79ce72ec91deea9f0d5f1c789b8997b6754a01d6b3ea900f19f3b553e58f424
              "3.10": 3d43aefde2b136bcec0b9d04251c9f658dd1f49734a22ee96b2ea9fb899f7ec6
              "3.11": c9f3e6f81ea916d8a7481a3d59240867b36ead2ff5474e5ba233b2b598baf7fe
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
        cuda:
          - cuda-version >=12.3,<13
          - cuda-cudart >=12.3.101,<13
          - cuda-cupti >=12.3.101,<13
          - cuda-nvcc-tools >=12.3.107,<13 # ptxas
          - cuda-nvrtc >=12.3.107,<13
          - cuda-nvvm-tools >=12.3.107,<13 # libdevice
          - cudnn >=8.9.7.29,<9
          - libcublas >=12.3.4.1,<13
          - libcufft >=11.0.12.1,<12
          - libcurand >=10.3.4.107,<11
          - libcusolver >=11.5.4.101,<12
          - libcusparse >=12.2.0.103,<13
          - libnvjitlink >=12.3.101,<13
          - nccl >=2.19.3,<3
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.9": 8a7e0db8a1aa67255cdadac48cb8117fe09b3742d8397998f69bf01905c1f2de
              "3.10": 58f4f8e3a3304110b9d3d24d3b1f73e690f9b5bf88738b88d2f1e63ba337fb8c
              "3.11": c855cb6bf05d32dd5928086b03a5f6b4189b63c22b95e017703cbee4291023ca
              "3.12": 8ec09acc09534017e02318456f77e96947b2ab4d24d2eb580541405c45ea3b70
          - &tensorflow-2-16
            name: tensorflow
            flavor: cuda
            sha256:
              "3.9": b085fc4b296e0daf2e8a8b71bf433acba0ba30d6c30f3d07ad05f10477c7762c
              "3.10": 4ed24662a3625b2eaa89a02ea177aadad840d6eb91445091fe1f7ad5fa528db3
              "3.11": d8798dea8e2281b4a0b569d9c00e7949c0090509be363da271e1ef21828bffae
              "3.12": 5badc6744672a3181c012b6ab2815975be34d0573db3b561383634acc0d46a55
          - {<<: *tensorflow-2-16, flavor: cuda-trt}
        sources:
          - &source-2-16
            flavors: [cpu, avx2, avx512]
            archives:
              - &archive-2-16
                url: https://github.com/tensorflow/tensorflow/archive/refs/tags/v2.16.2.tar.gz
                sha256: 023849bf253080cb1e4f09386f5eb900492da2288274086ed6cfecd6d99da9eb
            bazel: "6.6" # upstream names 6.5.0, but conda-forge's build of that no longer starts
            targets: [//tensorflow/tools/pip_package:build_pip_package]
            core_hours: 30
          - <<: *source-2-16
            flavors: [cuda, cuda-trt]
            flags: # nvcc, with clang for the host's code
              - --config=cuda
              - --action_env=TF_NVCC_CLANG=1
              - --@local_config_cuda//:cuda_compiler=nvcc
            build: [cuda-version 12.4.*, &nvcc [cuda-nvcc-impl, cuda-nvdisasm, cuda-nvprune]]
            host: [cuda-version 12.4.*, cudnn 8.9.*, nccl 2.26.*]
            core_hours: 60
          - {<<: *source-2-16, flavors: [rocm], archives: [], flags: [--config=rocm], core_hours: 60}
      2.17.1:
        glibc: "2.17"
        requires:
          - absl-py >=1.0.0
          - astunparse >=1.6.0
          - gast >=0.2.1,!=0.5.0,!=0.5.1,!=0.5.2
          - google-pasta >=0.1.1
          - grpcio >=1.24.3,<2
          - h5py >=3.10.0
          - keras >=3.2.0,<4
          - ml_dtypes >=0.3.1,<0.5
          - numpy >=1.26.0,<2
          - opt_einsum >=2.3.2
          - packaging
          - protobuf >=3.20.3,<5,!=4.21.0,!=4.21.1,!=4.21.2,!=4.21.3,!=4.21.4,!=4.21.5
          - python-flatbuffers >=24.3.25
          - requests >=2.21.0,<3
          - setuptools <81 # tensorboard imports pkg_resources, which later releases drop
          - six >=1.12.0
          - tensorboard >=2.17,<2.18
          - termcolor >=1.1.0
          - typing_extensions >=3.6.6
          - wrapt >=1.11.0
        cuda:
          - cuda-version >=12.3,<13
          - cuda-cudart >=12.3.101,<13
          - cuda-cupti >=12.3.101,<13
          - cuda-nvcc-tools >=12.3.107,<13
          - cuda-nvrtc >=12.3.107,<13
          - cuda-nvvm-tools >=12.3.107,<13
          - cudnn >=8.9.7.29,<9
          - libcublas >=12.3.4.1,<13
          - libcufft >=11.0.12.1,<12
          - libcurand >=10.3.4.107,<11
          - libcusolver >=11.5.4.101,<12
          - libcusparse >=12.2.0.103,<13
          - libnvjitlink >=12.3.101,<13
          - nccl >=2.19.3,<3
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.9": 389654e5633332fcfe61cc2cfb77eeb6eb27cfcc37f11c6bec01c0e59d66dbe0
              "3.10": 92aba7b37c89596a783766f9b0822c710e3b674a8cd29598656a84df4ae61364
              "3.11": 4935d35d15924602605c839cb6cd5a578f89f626d8736f62065fe3a089b63b6f
              "3.12": 10567f927153f9789e7e7c92bac27f13ca22dfa0a60dc03a831343c96f4efb9e
          - name: tensorflow
            flavor: cuda
            sha256:
              "3.9": 92c4bbd80013d3ce2f2908923907317286d80be15f8687eb02a54b0af4ff4351
              "3.10": d618cc21b0adf695fc8b4323f56ccd17c1408379422e1a177481d4fd8523fa8e
              "3.11": 68841e17e573301d8ba9192f929b8096b0b341567cb81414096305c723de68d0
              "3.12": 0c3452ab09940cbc3be896641b256855ba92154b79a90c864c5b2be79db78a64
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
        cuda:
          - cuda-version >=12.5,<13
          - cuda-cudart >=12.5.82,<13
          - cuda-cupti >=12.5.82,<13
          - cuda-nvcc-tools >=12.5.82,<13
          - cuda-nvrtc >=12.5.82,<13
          - cuda-nvvm-tools >=12.5.82,<13
          - cudnn >=9.3.0.75,<10
          - libcublas >=12.5.3.2,<13
          - libcufft >=11.2.3.61,<12
          - libcurand >=10.3.6.82,<11
          - libcusolver >=11.6.3.83,<12
          - libcusparse >=12.5.1.3,<13
          - libnvjitlink >=12.5.82,<13
          - nccl >=2.25.1,<3
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.9": 90cf8009bdf60297c23e098b574e053faa5d7872857df110fe13fc58cfa8b5db
              "3.10": 1a3ef238410543ee884b64d222775727504407395785d3719a9ee8d016d1c583
              "3.11": &tensorflow-cpu-2-20-py311 cf756bbe2d256e942ab5d0ad2c858fb40017581494febdb4387c149b1afde780
              "3.12": c7a9224185818094ed95c4e114d3efe77241db35fbf0b75251fb2bf6222dd6a7
              "3.13": da6e7791e5e10ec84e6225c45e04fee05f33d7b828c9b61cc905f4146f7c64b5
          - name: tensorflow
            flavor: cuda
            sha256:
              "3.9": 0deb5c583dfc53b54fd158a194ce0087b406bb6518af400ca3809735e4548ec3
              "3.10": 7abd7f3a010e0d354dc804182372779a722d474c4d8a3db8f4a3f5baef2a591e
              "3.11": 481499fd0f824583de8945be61d5e827898cdaa4f5ea1bc2cc28ca2ccff8229e
              "3.12": 25265b0bc527e0d54b1e9cc60c44a24f44a809fe27666b905f0466471f9c52ec
              "3.13": 5fa3729b0126f75a99882b89fb7d536515721eda8014a63e259e780ba0a37372
        sources:
          - &source-2-20
            flavors: [cpu, avx2, avx512]
            archives:
              - &archive-2-20
                url: https://github.com/tensorflow/tensorflow/archive/refs/tags/v2.20.0.tar.gz
                sha256: a640d1f97be316a09301dfc9347e3d929ad4d9a2336e3ca23c32c93b0ff7e5d0
            bazel: "7.7" # upstream names 7.4.1, but conda-forge's build of that no longer starts
            targets: [//tensorflow/tools/pip_package:wheel]
            core_hours: 35
          - <<: *source-2-20
            flavors: [cuda]
            flags: [--config=cuda_nvcc, --config=cuda_wheel] # in this order, as the first undoes the second
            build: [cuda-version 12.8.*, *nvcc] # 12.4 does not take clang 18, and 12.9 would need patches
            host: [cuda-version 12.8.*, cudnn 9.10.*, nccl 2.26.*]
            glibc: "2.28" # cuDNN 9's
            core_hours: 70
          - <<: *source-2-20
            flavors: [rocm]
            archives: # AMD's fork
              - url: https://github.com/ROCm/tensorflow-upstream/archive/refs/tags/v2.20.0-rocm-enhanced.tar.gz
                sha256: 1db75eb24f617ac0b1aea417c294cbdf98ec7ede3cb2957e07c1e9f8eefa8713
            flags: [--config=rocm]
            glibc: "2.28" # ROCm's
            core_hours: 80
      2.21.0:
        glibc: "2.27"
        requires:
          - absl-py >=1.0.0
          - astunparse >=1.6.0
          - gast >=0.2.1,!=0.5.0,!=0.5.1,!=0.5.2
          - google-pasta >=0.1.1
          - grpcio >=1.24.3,<2
          - h5py >=3.11.0,<3.15
          - keras >=3.12.0,<4
          - ml_dtypes >=0.5.1,<1
          - numpy >=1.26.0,<3
          - opt_einsum >=2.3.2
          - packaging
          - protobuf >=6.31.1,<8
          - python-flatbuffers >=25.9.23
          - requests >=2.21.0,<3
          - setuptools
          - six >=1.12.0
          - termcolor >=1.1.0
          - typing_extensions >=3.6.6
          - wrapt >=1.11.0
        cuda:
          - cuda-version >=12.5,<13
          - cuda-cudart >=12.5.82,<13
          - cuda-cupti >=12.5.82,<13
          - cuda-nvcc-tools >=12.5.82,<13
          - cuda-nvrtc >=12.5.82,<13
          - cuda-nvvm-tools >=12.5.82,<13
          - cudnn >=9.3.0.75,<10
          - libcublas >=12.5.3.2,<13
          - libcufft >=11.2.3.61,<12
          - libcurand >=10.3.6.82,<11
          - libcusolver >=11.6.3.83,<12
          - libcusparse >=12.5.1.3,<13
          - libnvjitlink >=12.5.82,<13
          - nccl >=2.27.7,<3
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.10": d143e92f5c0661cdfa26eaca8f73cd2efd0ec53a68af8dec82f584ba8eb14b83
              "3.11": &tensorflow-cpu-2-21-py311 2b847d217b02ee7731ed91431daf3250daa0196c3c94614d23be27232e6e5b6c
              "3.12": dcc8afd32930e42d5296b6ee19078b773706830af4ea97fbe503b9f5e0f820cb
              "3.13": 05af7c26d35f4de910b5598c7b507e3981831a7b0f47fed9a405d995d51d7793
          - name: tensorflow
            flavor: cuda
            sha256:
              "3.10": 77c6f298e695ea1d283cdd7d30f8d97530cc6e92c1395a9ddbab9771c99233a4
              "3.11": 9056fbc9ba04235810b71ae6cbd958a196e8804fb53bbcffbf3e23b56155f124
              "3.12": b3b95643c4e70eb925839938fb35cbe142f317ec84af6844ee61513713bb13c0
              "3.13": e9d8da8dcab9650efb45f032ba70af2f016f907e6e0c6bda29dd101bba945406
        sources:
          - &source-2-21
            flavors: [cpu, avx2, avx512]
            archives:
              - &archive-2-21
                url: https://github.com/tensorflow/tensorflow/archive/refs/tags/v2.21.0.tar.gz
                sha256: ef3568bb4865d6c1b2564fb5689c19b6b9a5311572cd1f2ff9198636a8520921
            bazel: "7.7"
            targets: [//tensorflow/tools/pip_package:wheel]
            flags:
              - &flags-2-21
                - --config=clang_local # otherwise it downloads a compiler of its own
                # hwloc needs GNU's extensions, and some files lack the integer headers.
                - [--copt=-D_GNU_SOURCE, --copt=-Wno-macro-redefined, --host_copt=-D_GNU_SOURCE]
                - [--conlyopt=--include=stdint.h, --host_conlyopt=--include=stdint.h]
                - [--cxxopt=--include=cstdint, --host_cxxopt=--include=cstdint]
            build: [vim] # for xxd
            glibc: "2.28"
            core_hours: 40
          - <<: *source-2-21
            flavors: [cuda]
            flags:
              - *flags-2-21
              - [--config=cuda_nvcc, --config=cuda_wheel]
              - --crosstool_top=@local_config_cuda//crosstool:toolchain # config cuda no longer sets it
            build: [cuda-version 12.8.*, *nvcc, vim]
            host: [cuda-version 12.8.*, cudnn 9.10.*, nccl 2.29.*]
            core_hours: 80
          - {<<: *source-2-21, flavors: [rocm], archives: [], flags: [*flags-2-21, --config=rocm], core_hours: 80}
      2.22.0:
        glibc: "2.27"
        requires:
          - absl-py >=1.0.0
          - astunparse >=1.6.0
          - gast >=0.2.1,!=0.5.0,!=0.5.1,!=0.5.2
          - google-pasta >=0.1.1
          - grpcio >=1.24.3,<2
          - h5py >=3.11.0,<3.15
          - keras >=3.12.0,<4
          - ml_dtypes >=0.5.1,<1
          - numpy >=1.26.0,<3
          - opt_einsum >=2.3.2
          - packaging
          - protobuf >=6.31.1,<8
          - python-flatbuffers >=25.9.23
          - requests >=2.21.0,<3
          - six >=1.12.0
          - termcolor >=1.1.0
          - typing_extensions >=3.6.6
          - wrapt >=1.11.0
        on_python: # in place of those of the same name
          "3.14":
            - h5py >=3.15.1,<3.16
        cuda:
          - cuda-version >=12.5,<13
          - cuda-cudart >=12.5.82,<13
          - cuda-cupti >=12.5.82,<13
          - cuda-nvcc-tools >=12.5.82,<13
          - cuda-nvrtc >=12.5.82,<13
          - cuda-nvvm-tools >=12.5.82,<13
          - cudnn >=9.10.2.21,<10
          - libcublas >=12.5.3.2,<13
          - libcufft >=11.2.3.61,<12
          - libcurand >=10.3.6.82,<11
          - libcusolver >=11.6.3.83,<12
          - libcusparse >=12.5.1.3,<13
          - libnvjitlink >=12.5.82,<13
          - libnvshmem3 >=3.2.5
          - nccl >=2.30.7,<3
        wheels:
          - name: tensorflow-cpu
            flavor: cpu
            sha256:
              "3.10": 31f21140a293c9425b624ed59b472741e61d8db4bccd6b824bea0ada219c0ff8
              "3.11": 8650f30f7d78344c8d0169dd3f3e27dc918970c27f74fe6b73c71dd54fe3d73e
              "3.12": 364fb2fb3b2273f9489685ecc43372068f388339fbbe15a6637f78e60b253334
              "3.13": 654dc27809ec0c2e40c3e932919b273ca81e4f764e298e75ccdf7d391df2b67b
              "3.14": a6c7998715fb2a6d8f08a5636f929610a62d48a192428605736a2638d06d228d
          - name: tensorflow
            flavor: cuda
            sha256:
              "3.10": 402c258afcaef360b3fbd658057a36b61726468c663db7263629b8df600b64d3
              "3.11": 846a8605257ec92fb951298715e93c56def5c098eaedb79a9b0656f448c4c163
              "3.12": f27fe0cc44131c88943ab59a1b3f9339c0be7c9b83b8540b547387c8900c7dae
              "3.13": bfcf394a1e3f57bb07e78bc1ced410e6b6e3107e884d35ca72ff31c7c08474ad
              "3.14": 4ea4bbc504d6c1018b5c39ff9a5ba40c8f308daeec6e0d536abe6ff21b874525

  zentf:
    axes: [tf, python, origin]
    origins: [wheel, source]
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
        sources:
          - &zentf-source
            archives: # the commit of tag v5.2
              - url: https://github.com/amd/ZenDNN-tensorflow-plugin/archive/2b82f4b30d90f59fb4300cc8811f94393dda863b.tar.gz
            bazel: "7.7"
            targets: [//tensorflow_plugin/tools/pip_package:build_pip_package]
            build: [gcc 13.*, gxx 13.*, cmake 3.*, make, ninja] # ZenDNN's rule calls gcc and g++ by name
            glibc: "2.28"
            core_hours: 3
      2.21.0:
        version: 2.21.0.0
        glibc: "2.28"
        wheels:
          - name: zentf
            sha256:
              "3.10": 7fa99b5d38caeb47f92c74868565e300944cfe1a9b20fb926ac44d45b8ca8205
              "3.11": f65ff0b23bfdbe016ff533646caa6e837734ca1746a147dce752cf08f0419fe8
              "3.12": 8593327b7489430e17a9bddeda9b0e1fab72cff30984ebbe4134f188b05b916b
              "3.13": 491375ef1849cacc546018864c9d668272d353e41211b11c221a865dae9bf724
        sources:
          - <<: *zentf-source
            archives: # the commit that AMD's wheel records
              - url: https://github.com/amd/ZenDNN-tensorflow-plugin/archive/307737e55ad34415b2c8f41239b64421319a5887.tar.gz
            build: [gcc 14.*, gxx 14.*, cmake 3.*, make, ninja]

  tensorflow-text:
    axes: [tf, python, origin]
    origins: [wheel, source]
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
        sources:
          - &text-source
            archives:
              - url: https://github.com/tensorflow/text/archive/refs/tags/v2.16.1.tar.gz
                sha512: d3a3e64c4eaecd5d2f63e359221a7b4591ee517ba8003c3b7fbbe4e94861732e803bcc82d68950f32ca1ad5bd9cda91634c9ccbeeb39555e076ddecaa5f44c14
              - {<<: *archive-2-16, folder: tensorflow} # for its .bazelrc
            bazel: "6.6"
            targets: [//oss_scripts/pip_package:build_pip_package]
            core_hours: 2
      2.17.1:
        version: 2.17.0
        glibc: "2.17"
        wheels:
          - name: tensorflow-text
            sha256:
              "3.9": fe287627ba48396b8f4a5712dcbba0cd3d5817f10a07ade48114d0fab3feee3b
              "3.10": 89f04c3f478f1885ad4c7380643a768a72a3de79e1f8f40d50b48cc1fbf73893
              "3.11": 161c09380b090774ed721cdcce973194458708250d7dfbac7cb9ea8a3e9ac762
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
        sources:
          - <<: *text-source
            archives:
              - url: https://github.com/tensorflow/text/archive/refs/tags/v2.20.1.tar.gz
                unpinned: true
              - {<<: *archive-2-20, folder: tensorflow}
            bazel: "7.7"
      2.21.0:
        version: 2.21.1
        glibc: "2.27"
        wheels:
          - name: tensorflow-text
            sha256:
              "3.10": 17def6782f59beadd9cc4e85368549a4c3b2875745506fe4a740220059524826
              "3.11": c9fdeb93208b2fa4d6e5ecc0ca7da4a492bfd30e03b7219fbcbcbc7a2ce5070c
              "3.12": 1c8f089dfc8b274abb7f2964ae4d5d16d9961be7d254f4c096694724999114b3
              "3.13": 4386d0c3c1905396d74c9ecf1fd6fff788c22ed1102a7f11a201b117656038b2
        sources:
          - <<: *text-source
            archives:
              - url: https://github.com/tensorflow/text/archive/refs/tags/v2.21.1.tar.gz
                unpinned: true
              - {<<: *archive-2-21, folder: tensorflow}
            bazel: "7.7"
            glibc: "2.28"
      2.22.0:
        glibc: "2.27"
        wheels:
          - name: tensorflow-text
            sha256:
              "3.10": 5bfaf71242e32365e72e7f97fd539860c5bbbbec06ac937834b20cb1837189e1
              "3.11": 007c4186936a6a931bd59bddb6c6bd3af0172382e660b99044374fabed066792
              "3.12": be8fa2c2959ef5828fd8a8a686c34386ec2ade84ec5134bb2116eb0eba1b8f94
              "3.13": d5d638db190daff87fa4c2d63b875e13849a6ff3e8ac21471ef6ad482c92ed3e
              "3.14": 5b810f84407d62ee4f127d5ac68828ecee56180075f83d74306bbeed6aef03f2

  tensorflow-io:
    axes: [tf, python, origin]
    origins: [wheel, source]
    needs: [tensorflow]
    defaults: {tf: 2.16.2} # the line that it is released for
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
        sources:
          - archives:
              - url: https://github.com/tensorflow/io/archive/refs/tags/v0.37.1.tar.gz
                unpinned: true
            bazel: "6.6"
            targets: [//tensorflow_io/..., //tensorflow_io_gcs_filesystem/...]
            core_hours: 6
      2.17.1:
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
      2.21.0:
        glibc: "2.28" # its libtensorflow_framework needs 2.27, of which conda-forge has no sysroot
        host: [libabseil 20250814.*]
        wheels:
          - name: tensorflow-cpu
            sha256:
              "3.11": *tensorflow-cpu-2-21-py311

  # It has no TensorFlow line. A build takes the last release that has its Python.
  jaxlib:
    axes: [flavor, python, origin]
    origins:
      wheel: [rocm]
      source: [rocm]
    default: false
    releases:
      0.4.16:
        pythons: ["3.9", "3.10"]
        glibc: "2.17"
        requires:
          - importlib-metadata >=4.6
          - ml_dtypes >=0.2.0
          - numpy >=1.22,<2
          - opt_einsum
          - scipy >=1.7,<1.13 # it imports scipy.linalg.tril, which later releases drop
        sources:
          - archives:
              - url: https://github.com/google/jax/archive/jaxlib-v0.4.16.tar.gz
                sha256: 85c8bc050abe0a2cf62e8cfc7edb4904dd3807924b5714ec6277f291c576b5ca
              - url: https://github.com/ROCm/xla/archive/refs/heads/rocm-jaxlib-v0.4.16.tar.gz
                unpinned: true
                folder: xla # AMD's fork
            bazel: "6.6"
            targets: [//jaxlib/tools:build_wheel]
            build: [gcc 12.*, gxx 12.*, lld] # its ROCm rules take no other host compiler
            host: [numpy 1.*, python-build]
            gpu_archs: [gfx900, gfx906, gfx908, gfx90a, gfx1030]
            rocm: "5.6"
            core_hours: 15
      0.10.2:
        pythons: ["3.11", "3.12", "3.13", "3.14"]
        glibc: "2.27"
        requires: [jax ==0.10.2, jaxlib ==0.10.2 cpu_*] # the plug-in declares neither
        wheels:
          - name: jax-rocm7-plugin
            sha256:
              "3.11": fc6c3f6641d99916ea1896353a0c27187f1fcddb811768d4607d7e78834571a3
              "3.12": b3b48436c4536724213bcf152c2706674ef46ef85478b6870b2695d0ef3c69b9
              "3.13": aaec2a78a5733bfb58d45d544e9ad533bbda4814e910e8758106ac59500b9bfa
              "3.14": 674930b9fbe2bee3aeb0ce59c7bc4008537f346d4a756cbc0ffd954192e12929
          - name: jax-rocm7-pjrt
            sha256:
              "3.11": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
              "3.12": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
              "3.13": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
              "3.14": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
        sources:
          - archives: # the commit that AMD's wheel records
              - url: https://github.com/ROCm/jax/archive/4e057a477c04f5e91747b16dd8836b5a894d9f12.tar.gz
            bazel: "7.7"
            targets: [//jaxlib/tools:jax_rocm_plugin_wheel, //jaxlib/tools:jax_rocm_pjrt_wheel]
            flags: [--config=rocm_clang_local]
            gpu_archs: [gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1200, gfx1201]
            glibc: "2.28"
            rocm: "7.0"
            core_hours: 25
