# The patches of each origin and line, in order. They apply to the wheel's xla_aot_runtime_src.
wheel:
  2.20.0:
    - multiply-unaligned-once.patch
    - use-f32-kernels.patch
  2.21.0:
    - use-f32-kernels-in-thunks.patch
