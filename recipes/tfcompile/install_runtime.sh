#!/usr/bin/env bash
set -euo pipefail

stage="${SRC_DIR}/stage"
lib="${PREFIX}/lib"
mkdir -p "${PREFIX}/include" "${lib}"/{xla-aot-runtime,pkgconfig,cmake/xla-aot-runtime}

# In folders of their own: conda has other versions of abseil, Eigen and libtensorflow_framework.
cp -r "${stage}/include" "${PREFIX}/include/xla-aot-runtime"
cp "${stage}/libtensorflow_framework.so.2" "${lib}/xla-aot-runtime"
cp "${stage}/libxla_aot_runtime.so" "${lib}"
patchelf --force-rpath --set-rpath "\$ORIGIN/xla-aot-runtime:\$ORIGIN" "${lib}/libxla_aot_runtime.so"
patchelf --force-rpath --set-rpath "\$ORIGIN/.." "${lib}/xla-aot-runtime/libtensorflow_framework.so.2"

fill_in() {
  sed "s/@VERSION@/${PKG_VERSION}/g" "${RECIPE_DIR}/runtime/$1" >"$2/$1"
}
fill_in xla-aot-runtime.pc "${lib}/pkgconfig"
fill_in xla-aot-runtime-config.cmake "${lib}/cmake/xla-aot-runtime"
fill_in xla-aot-runtime-config-version.cmake "${lib}/cmake/xla-aot-runtime"
