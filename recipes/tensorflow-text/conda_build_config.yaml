# Written by `tensorsmith rerender`. Do not edit.

# The default build. Choose another with --variants.
tf:
  - 2.20.0
python:
  - '3.11'
origin:
  - wheel

# The axes that it lacks, so that conda-build does not go through them.
flavor:
  - cpu

# Optional. In place of the row's, for a build number above an earlier build's.
revision:
  - ''

# Optional. The absolute path of a source tree of your own.
source_dir:
  - ''

# Optional. The absolute paths of patches of your own, joined by colons.
patch_files:
  - ''

# Optional. Of your own input. Its first 10 characters take the digest's place.
checksum:
  - ''

# Optional. The same, for a build that has only patches of your own.
patch_checksum:
  - ''
