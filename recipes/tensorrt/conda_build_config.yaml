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

# Optional. In place of the row's, for a build number above an earlier build's.
revision:
  - ''

# Optional. The absolute path of NVIDIA's archive.
archive_file:
  - ''

# Optional. The version of TensorRT, if not the usual one.
tensorrt_version:
  - ''

# Optional. Of your own input. Its first 10 characters take the digest's place.
checksum:
  - ''
