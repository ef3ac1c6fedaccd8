# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# Every axis. The file of this name in each recipe narrows it to one build.
tf:
  - 2.14.0
  - 2.16.2
  - 2.17.1
  - 2.20.0
  - 2.21.0
  - 2.22.0
flavor:
  - cpu
  - avx2
  - avx512
  - cuda
  - cuda-trt
  - rocm
python:
  - '3.9'
  - '3.10'
  - '3.11'
  - '3.12'
  - '3.13'
  - '3.14'
origin:
  - wheel
  - source
