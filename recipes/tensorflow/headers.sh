# shellcheck shell=bash

# The wheel has a copy of the headers of its Python and numpy. They go with tensorflow-base, so that
# libtensorflow_cc is the same for every Python.
# shellcheck disable=SC2034 # for the scripts that source this
python_headers=(tensorflow/include/external/{local_config_python/,python_3_,pypi_numpy/}'*')
