# TensorFlow on NVIDIA's GPUs. The machine needs only the driver, for CUDA 12 or later.
# From the folder that holds the channel:
#   tensorsmith build tensorflow --flavor cuda
#   conda env create --file environments/cuda.yml
name: tensorflow-cuda
channels:
  - ./channel
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - tensorflow-gpu=2.20.0
  - tensorflow-abi=2.20.0 # so that conda-forge's TensorFlow will not do
