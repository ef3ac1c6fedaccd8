#!/usr/bin/env bash
# Builds JAX's wheels for ROCm. build.py only configures, so that our flags come last.
set -euo pipefail
# shellcheck source=recipes/_shared/source.sh
source "${SRC_DIR}/shared/source.sh"

# Before there were plug-ins: all of jaxlib, with AMD's XLA, and the jax that goes with it.
build_jaxlib() {
  offer_gcc
  offer_rocm
  # Its toolchain asks for gold, which conda's binutils no longer has.
  bazel_flags --{,host_}linkopt={-fuse-ld=lld,-B"${BUILD_PREFIX}/bin"}
  bazel_flags "--override_repository=xla=${SRC_DIR}/xla"
  export JAX_RELEASE=1 JAXLIB_RELEASE=1 # otherwise the version gains .dev and the date
  configure --enable_rocm
  build_targets
  step "making the wheels"
  run_bazel run "${targets[0]}" -- --output_path="${wheel_dir}" --cpu=x86_64
  "${PYTHON}" -m build --wheel --no-isolation --outdir "${wheel_dir}" .
}

build_plugin() {
  offer_clang
  offer_rocm --offload-compress # as its own rc file has it
  tolerate_old_code
  echo 'import %workspace%/build/rocm/rocm.bazelrc' >>.bazelrc
  local major
  major=$(cut --delimiter . --fields 1 "${ROCM_PATH}/.info/version")
  configure build --wheels=jax-rocm-plugin,jax-rocm-pjrt --python_version="${PY_VER}" \
    --rocm_version="${major}" --clang_path="${CLANG_COMPILER_PATH}"
  build_targets
  cp bazel-bin/jaxlib/tools/dist/*.whl "${wheel_dir}"
}

configure() {
  step "running build.py"
  # Given a Bazel that does not answer, it would download one. The flavor sets -march.
  "${PYTHON}" build/build.py "$@" --configure_only --bazel_path="${BUILD_PREFIX}/bin/bazel-real" \
    --rocm_path="${ROCM_PATH}" --rocm_amdgpu_targets="${GPU_ARCHS}" --target_cpu_features=default </dev/null
}

unpack_source
prepare_bazel --own-toolchain --gib-per-job 4
if [[ ${targets[0]} == *:build_wheel ]]; then build_jaxlib; else build_plugin; fi
keep_wheels
