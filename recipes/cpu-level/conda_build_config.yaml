# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The default build. Choose another with --variants.
origin:
  - wheel
revision:
  - '0'
cpu_name:
  - x86_64_v3
  - x86_64_v4
  - haswell
  - broadwell
  - skylake
  - mic_knl
  - skylake_avx512
  - cannonlake
  - cascadelake
  - icelake
  - sapphirerapids
  - alderlake
  - arrowlake
  - arrowlake_s
  - excavator
  - zen
  - zen2
  - zen3
  - zen4
  - zen5
  - zen6
  - pixi_v3
  - pixi_v4
