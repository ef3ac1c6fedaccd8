# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The default build. Choose another with --variants.
tf:
  - 2.20.0
flavor:
  - cpu
python:
  - '3.11'
origin:
  - wheel
revision:
  - '0'
nvidia_driver:
  - required
  - optional
