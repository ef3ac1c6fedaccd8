#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"

stage="${SRC_DIR}/stage"
lib="${PREFIX}/lib"
private="${lib}/xla-aot-runtime"
mkdir -p "${PREFIX}/include" "${lib}"/{pkgconfig,cmake/xla-aot-runtime}

# In folders of their own, so that the environment is free to hold other versions of abseil, Eigen
# and libtensorflow_framework.
cp -r "${stage}/include" "${PREFIX}/include/xla-aot-runtime"
cp -r "${stage}/private" "${private}"
cp "${stage}/libxla_aot_runtime.so" "${lib}"
patchelf --force-rpath --set-rpath "\$ORIGIN/xla-aot-runtime:\$ORIGIN" "${lib}/libxla_aot_runtime.so"
patchelf --force-rpath --set-rpath "\$ORIGIN:\$ORIGIN/.." "${private}"/*

# Linker scripts for what a generated header calls by itself: a little of abseil, and with
# --gen_program_shape, protobuf code that only libtensorflow_framework has. That one needs AVX, so
# it is for a program to ask for.
abseil=$(cd "${private}" && echo libabsl_*)
echo "INPUT(AS_NEEDED(${abseil}))" >"${private}/libxla_aot_support.so"
echo "INPUT(libtensorflow_framework.so.2)" >"${private}/libxla_aot_shapes.so"

fill_in "${RECIPE_DIR}/runtime/xla-aot-runtime.pc" "${lib}/pkgconfig"
fill_in "${RECIPE_DIR}/runtime/xla-aot-runtime-config.cmake" "${lib}/cmake/xla-aot-runtime"
install_cmake_version xla-aot-runtime
