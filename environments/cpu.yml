# TensorFlow on the CPU, in the fastest flavor that the channel has for this machine.
# From the folder that holds the channel:
#   tensorsmith build tensorflow
#   conda env create --file environments/cpu.yml
name: tensorflow-cpu
channels:
  - ./channel
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - tensorflow-cpu=2.20.0
  - tensorflow-abi=2.20.0 # so that conda-forge's TensorFlow will not do
