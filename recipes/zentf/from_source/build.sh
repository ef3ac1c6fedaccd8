#!/usr/bin/env bash
# Builds zentf's wheel, with ZenDNN, against the TensorFlow in the host environment.
set -euo pipefail
# shellcheck source=recipes/_shared/source.sh
source "${SRC_DIR}/shared/source.sh"

unpack_source
# ZenDNN's rule calls gcc and g++ by name, so all of it is compiled by those, as AMD's wheel is.
prepare_bazel --own-toolchain
offer_gcc

# The rule looks for ZenDNN's static libraries in lib64 if this is 1, and otherwise in lib. CMake
# puts them in lib64 except on these systems. Even 0 would count as set in ZenDNN's own CMake.
if [[ -e /etc/debian_version || -e /etc/arch-release || -e /etc/alpine-release ]]; then
  unset ZENDNNL_MANYLINUX_BUILD
else
  bazel_env ZENDNNL_MANYLINUX_BUILD=1
fi
# That whole CMake build is one action to Bazel.
bazel_env "CMAKE_BUILD_PARALLEL_LEVEL=$(grep -oP -- '--jobs=\K\d+' "${bazel_state}/bazelrc")"

# It clones what ZenDNN needs as it builds. Only names are passed, as a value may hold a password.
bazel_flags --action_env={{http,https,no}_proxy,{HTTP,HTTPS,NO}_PROXY,SSL_CERT_FILE}
if [[ -n ${fetch_only:-} ]]; then echo "warning: zentf's build will still need the network, for git"; fi

step "running configure"
lay_tensorflow_out_as_its_wheel
# It insists that pip sees one TensorFlow, and ours also answers to its wheel's name.
rm -rf "${SP_DIR}"/tensorflow_{cpu,rocm}-*.dist-info
# Its default for CC_OPT_FLAGS has -march=native.
TF_NEED_MPI=0 CC_OPT_FLAGS=-Wno-sign-compare ./configure </dev/null
build_targets

step "making the wheel"
bazel-bin/tensorflow_plugin/tools/pip_package/build_pip_package "${wheel_dir}"
keep_wheels
