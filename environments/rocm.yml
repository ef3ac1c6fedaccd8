# TensorFlow on AMD's GPUs, with the system's ROCm. Later lines need a source build.
# From the folder that holds the channel:
#   tensorsmith build tensorflow --flavor rocm --tf 2.14.0
#   conda env create --file environments/rocm.yml
name: tensorflow-rocm
channels:
  - ./channel
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - tensorflow-rocm=2.14.0
  - tensorflow-abi=2.14.0 # so that conda-forge's TensorFlow will not do
