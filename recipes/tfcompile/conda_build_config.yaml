# Written by `tensorsmith rerender`. Do not edit.

# The default build. Choose another with --variants.
tf:
  - 2.20.0
flavor:
  - cpu
origin:
  - wheel

# Optional. A later revision than the row's, to replace an earlier build.
revision:
  - ''

# Optional. Of your own input. Its first 10 characters take the digest's place.
checksum:
  - ''
