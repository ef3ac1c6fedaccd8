# Written from matrix.yaml by `tensorsmith rerender`. Do not edit.
# The default build. Choose another with --variants.
tf:
  - 2.20.0
flavor:
  - cpu
origin:
  - wheel
revision:
  - '0'
