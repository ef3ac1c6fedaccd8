# TensorFlow with AMD's ZenDNN plug-in. TF_ENABLE_ZENDNN_OPTS=1 switches it on.
# From the folder that holds the channel:
#   tensorsmith build zentf
#   conda env create --file environments/zentf.yml
name: tensorflow-zentf
channels:
  - ./channel
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - tensorflow-cpu=2.20.0
  - tensorflow-abi=2.20.0 # so that conda-forge's TensorFlow will not do
  - zentf=5.2.0
