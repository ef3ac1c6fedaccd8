# Written by `tensorsmith rerender`. Do not edit.

# The default build. Choose another with --variants.
origin:
  - wheel

# The axes that it lacks, so that conda-build does not go through them.
tf:
  - 2.20.0
flavor:
  - cpu
python:
  - '3.11'

# One package is made for each.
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

# Optional. In place of the row's, for a build number above an earlier build's.
revision:
  - ''
