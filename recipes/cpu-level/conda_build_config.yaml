# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The default build. Choose another with --variants.
origin:
  - wheel
revision:
  - '0'
cpu_name:
  - x86_64_v3
  - haswell
  - broadwell
  - skylake
  - mic_knl
  - cannonlake
  - excavator
  - zen
  - zen2
  - zen3
  - x86_64_v4
  - skylake_avx512
  - cascadelake
  - icelake
  - sapphirerapids
  - zen4
  - zen5
