#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"

lib="${PREFIX}/lib"
# In a folder of their own, as conda-forge's llvm-openmp has a libiomp5.so too.
private="${lib}/zentf"

# TensorFlow loads the shim in place of the plug-in: see README.md. The plug-in has its own copies of
# TensorFlow's protobuf and abseil. Under pip it uses TensorFlow's, which ours keeps private. The shim
# needs TensorFlow's libraries first, so that the plug-in finds theirs before its own here too.
make_shim() (
  local tensorflow shim="${lib}/libzentf.so"
  step "compiling the shim"
  read -ra tensorflow < <(PKG_CONFIG_PATH="${lib}/pkgconfig" pkg-config --cflags tensorflow_cc)
  # The build's folders stay out of the file, so that two builds give the same bytes.
  local flags=(-O2 -Wall -fPIC -fvisibility=hidden "-ffile-prefix-map=${PREFIX}=" "-ffile-prefix-map=${RECIPE_DIR}=")
  cd "$(mktemp -d -p "${SRC_DIR}")"
  printf '%s\0' "${RECIPE_DIR}"/shim/*.cc |
    xargs -0 -n 1 -P 2 x86_64-conda-linux-gnu-clang++ -std=c++17 "${flags[@]}" "${tensorflow[@]}" -c
  x86_64-conda-linux-gnu-clang++ -shared ./*.o -o "${shim}" -ldl -Wl,-z,defs,--no-as-needed \
    -L"${lib}" -l:libtensorflow_framework.so.2 -l:libtensorflow_cc.so.2 -L"${private}" -l:libamdcpu_plugin.so
  patchelf --force-rpath --set-rpath "\$ORIGIN/zentf:\$ORIGIN" "${shim}"
)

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
