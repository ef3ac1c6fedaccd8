# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The default build. Choose another with --variants.
tf:
  - 2.16.2
python:
  - '3.11'
origin:
  - wheel
revision:
  - '0'
