# Written by `tensorsmith rerender`. Do not edit.

# The default build. Choose another with --variants.
tf:
  - 2.20.0
flavor:
  - cpu
python:
  - '3.11'
origin:
  - wheel

# A CUDA build makes its usual names once for each: see meta.yaml.
nvidia_driver:
  - required
  - optional

# Optional. In place of the row's, for a build number above an earlier build's.
revision:
  - ''

# Optional. With `revision`: that of the libraries, if it is another.
lib_revision:
  - ''

# Optional. 1 if a channel has the libraries already, from another Python's build.
reuse_libraries:
  - ''

# Optional. The absolute path of a wheel of your own, for origin wheel.
wheel_file:
  - ''

# Optional. What compiled that wheel, such as gcc13, if not the line's clang.
wheel_compiler:
  - ''

# Optional. The oldest glibc that it runs on, if not the line's.
wheel_glibc:
  - ''

# Optional. The version of TensorRT, if not the usual one.
tensorrt_version:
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
