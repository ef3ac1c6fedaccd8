# Written by `tensorsmith rerender`. Do not edit.

# The default build. Choose another with --variants.
flavor:
  - rocm
python:
  - '3.11'
origin:
  - wheel

# The axes that it lacks, so that conda-build does not go through them.
tf:
  - 2.20.0

# Optional. In place of the row's, for a build number above an earlier build's.
revision:
  - ''

# Optional. The absolute path of a source tree of your own.
source_dir:
  - ''

# Optional. The absolute paths of patches of your own, joined by colons.
patch_files:
  - ''

# Optional. The GPUs to compile for, joined by commas.
gpu_archs:
  - ''

# Optional. Of your own input. Its first 10 characters take the digest's place.
checksum:
  - ''

# Optional. The same, for a build that has only patches of your own.
patch_checksum:
  - ''
