#!/usr/bin/env bash
# Builds tensorflow-text's wheel against the TensorFlow in the host environment.
set -euo pipefail
# shellcheck source=recipes/_shared/source.sh
source "${SRC_DIR}/shared/source.sh"

unpack_source
prepare_bazel --gib-per-job 2
tolerate_old_code

# In place of oss_scripts/configure.sh, which downloads this file from TensorFlow's newest branch
# and may pip-install TensorFlow. It takes the same flag out.
grep --invert-match noincompatible_remove_legacy_whole_archive "${SRC_DIR}/tensorflow/.bazelrc" >.bazelrc
bazel_flags --enable_runfiles --experimental_repo_remote_exec

# Up to 2.19, these variables bind the build to our TensorFlow.
bazel_env "TF_HEADER_DIR=${PREFIX}/include/libtensorflow_cc" "TF_SHARED_LIBRARY_DIR=${PREFIX}/lib"
bazel_env TF_SHARED_LIBRARY_NAME=libtensorflow_framework.so.2 TF_CXX11_ABI_FLAG=1

# Later lines would download pip's TensorFlow as this repository.
ours="${bazel_state}/pypi_tensorflow"
mkdir -p "${ours}"
touch "${ours}/WORKSPACE"
cp "${RECIPE_DIR}/from_source/pypi_tensorflow.BUILD" "${ours}/BUILD"
ln --symbolic --force --no-dereference "${PREFIX}/include/libtensorflow_cc" "${ours}/include"
ln --symbolic --force "${PREFIX}/lib/libtensorflow_framework.so.2" "${ours}"
bazel_flags "--override_repository=pypi_tensorflow=${ours}"

build_targets
step "making the wheel"
# Not by `bazel run`: the script of 2.16 must start in the workspace.
bazel-bin/oss_scripts/pip_package/build_pip_package "${wheel_dir}"
keep_wheels
