# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The default build. Choose another with --variants.
flavor:
  - rocm
python:
  - '3.11'
origin:
  - wheel
revision:
  - '0'
