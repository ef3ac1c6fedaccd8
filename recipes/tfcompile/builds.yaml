# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The pins of each build that can exist, for shared/this.j2.
recipe: tfcompile
default:
  tf: 2.20.0
  flavor: cpu
  origin: wheel
builds:
  tfcompile-2.20.0-cpu-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    host:
      - libabseil 20250127.*
    device: cpu
    demerits: 1
    march: x86-64
    gpu_archs: ''
    first_number: 0
    wheels:
      - tensorflow-cpu==2.20.0:3.11:cf756bbe2d256e942ab5d0ad2c858fb40017581494febdb4387c149b1afde780
    requires: &id001 []
    patches:
      - multiply-unaligned-once.patch
      - use-f32-kernels.patch
  tfcompile-2.20.0-avx2-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    host:
      - libabseil 20250127.*
    device: cpu
    demerits: 1
    march: x86-64-v3
    gpu_archs: ''
    cpu_level: 3
    cpu_levels: &id002
      x86_64_v3: 3
      haswell: 3
      broadwell: 3
      skylake: 3
      mic_knl: 3
      cannonlake: 3
      excavator: 3
      zen: 3
      zen2: 3
      zen3: 3
      x86_64_v4: 4
      skylake_avx512: 4
      cascadelake: 4
      icelake: 4
      sapphirerapids: 4
      zen4: 4
      zen5: 4
    first_number: 2000
    wheels:
      - tensorflow-cpu==2.20.0:3.11:cf756bbe2d256e942ab5d0ad2c858fb40017581494febdb4387c149b1afde780
    requires: *id001
    patches:
      - multiply-unaligned-once.patch
      - use-f32-kernels.patch
  tfcompile-2.20.0-avx512-wheel:
    version: 2.20.0
    clang: 18
    glibc: '2.17'
    host:
      - libabseil 20250127.*
    device: cpu
    demerits: 1
    march: x86-64-v4
    gpu_archs: ''
    cpu_level: 4
    cpu_levels: *id002
    first_number: 4000
    wheels:
      - tensorflow-cpu==2.20.0:3.11:cf756bbe2d256e942ab5d0ad2c858fb40017581494febdb4387c149b1afde780
    requires: *id001
    patches:
      - multiply-unaligned-once.patch
      - use-f32-kernels.patch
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
      tf:
        - 2.22.0
      origin:
        - source
    reason: the Bazel version and the configs of TensorFlow 2.22 are not known, so it is wheel only
  - when:
      origin:
        - source
    reason: the compiler and the runtime's source both come from TensorFlow's wheel
  - when:
      flavor:
        - cuda
        - cuda-trt
        - rocm
    reason: XLA compiles ahead of time for CPUs only
