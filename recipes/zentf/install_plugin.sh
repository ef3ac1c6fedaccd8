#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${RECIPE_DIR}/shared/wheel.sh"

lib="${PREFIX}/lib"
# In a folder of their own, as conda-forge's llvm-openmp has a libiomp5.so too.
private="${lib}/zentf"

# Besides what shim.c mends: the plug-in has its own copies of TensorFlow's protobuf and abseil.
# Under pip it uses TensorFlow's, which ours keeps private. The shim needs TensorFlow's libraries
# first, so that the plug-in finds theirs before its own here too.
make_shim() {
  local name shim="${lib}/libzentf.so"
  # conda's own specs add a run path into the build folder, whose length would stay in the file.
  x86_64-conda-linux-gnu-gcc -specs=builtin.specs -O2 -Wall -fexceptions -fPIC -shared \
    "${RECIPE_DIR}/shim.c" -ldl -o "${shim}"
  # Each goes to the front of the list.
  for name in libamdcpu_plugin.so libtensorflow_cc.so.2 libtensorflow_framework.so.2; do
    patchelf --add-needed "${name}" "${shim}"
  done
  patchelf --force-rpath --set-rpath "\$ORIGIN/zentf:\$ORIGIN" "${shim}"
}

step "installing the plug-in"
mkdir -p "${private}"
unzip -q -j "${wheel_dir}"/*.whl '*/libamdcpu_plugin.so' '*/libiomp5.so' -d "${private}"
chmod 755 "${private}"/*
set_run_paths "${private}"
make_shim
# The name that AMD's C++ and Java examples load. Upstream builds both from one rule.
ln --symbolic libzentf.so "${lib}/libamdcpu_plugin_cc.so"

fill_in "${RECIPE_DIR}/interfaces/zentf.pc" "${lib}/pkgconfig"
fill_in "${RECIPE_DIR}/interfaces/zentf-config.cmake" "${lib}/cmake/zentf"
