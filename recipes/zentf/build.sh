#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${RECIPE_DIR}/shared/wheel.sh"

lib="${SP_DIR}/zentf/lib"

# TensorFlow loads all that is in tensorflow-plugins at every import. From zentf's own folder,
# the plug-in loads only when settings.json says so.
move_plugin() {
  mkdir "${lib}"
  mv "${SP_DIR}/tensorflow-plugins/libamdcpu_plugin.so" "${SP_DIR}"/_solib_k8/*/libiomp5.so "${lib}"
  rm -r "${SP_DIR}/tensorflow-plugins" "${SP_DIR}/_solib_k8"
  install -D -m 644 "${RECIPE_DIR}/settings.json" "${PREFIX}/etc/tensorflow/settings.d/zentf.json"
}

# Besides what shim.c mends: the plug-in has its own copies of TensorFlow's protobuf and abseil.
# Under pip it uses TensorFlow's, which ours keeps private. The shim needs TensorFlow's libraries
# first, so that the plug-in finds theirs before its own here too.
make_shim() {
  local name
  x86_64-conda-linux-gnu-gcc -O2 -Wall -fexceptions -fPIC -shared \
    "${RECIPE_DIR}/shim.c" -ldl -o "${lib}/libzentf.so"
  # Each goes to the front of the list.
  for name in libamdcpu_plugin.so libtensorflow_cc.so.2 libtensorflow_framework.so.2; do
    patchelf --add-needed "${name}" "${lib}/libzentf.so"
  done
}

fetch_wheels
install_wheel zentf
apply_patches
move_plugin
make_shim
finish_package zentf
# It imports none of these, and its numpy==1.26.4 would have pip replace conda's numpy.
fix_metadata zentf --drop numpy grpcio wheel
