#!/usr/bin/env bash
# Builds tensorflow-io's two wheels against the TensorFlow in the host environment.
set -euo pipefail
# shellcheck source=recipes/_shared/source.sh
source "${SRC_DIR}/shared/source.sh"

unpack_source
prepare_bazel --gib-per-job 2
tolerate_old_code

step "running configure"
lay_tensorflow_out_as_its_wheel
# Not ./configure.sh, which may pip-install TensorFlow. This writes .bazelrc, with that config.
"${PYTHON}" tools/build/configure.py </dev/null
bazel_flags --config=optimization
# BoringSSL and others turn a newer compiler's warnings into errors. This comes after their flags.
bazel_flags --{,host_}per_file_copt='external/.*@-Wno-error'
# That does not reach what clang itself has made an error since version 16.
bazel_flags --{,host_}copt=-Wno-error={implicit-{function-declaration,int},int-conversion}
bazel_flags --{,host_}copt=-Wno-error={incompatible-function-pointer-types,enum-constexpr-conversion}
# cgo links in a folder of its own. Go's rules make the other paths absolute, and not these two.
toolchain="${bazel_state}/repositories/conda"
bazel_flags --{,host_}linkopt={--ld-path="${toolchain}/bin/ld.lld",--gcc-toolchain="${toolchain}"}
# libtirpc is not needed: conda's sysroot still has glibc's RPC headers.
build_targets

step "making the wheels"
for project in tensorflow-io tensorflow-io-gcs-filesystem; do
  rm -rf build
  # A relative path: setup.py skips every folder whose path has "test" in it.
  "${PYTHON}" setup.py --quiet bdist_wheel --data bazel-bin --project "${project}"
done
cp dist/*.whl "${wheel_dir}"
keep_wheels
