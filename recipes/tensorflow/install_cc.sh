#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"
# shellcheck source=recipes/tensorflow/headers.sh
source "${RECIPE_DIR}/headers.sh"

step "installing the headers"
unpacked=$(mktemp -d -p "${SRC_DIR}")
unzip -q "${wheel_dir}"/*.whl 'tensorflow/include/*' -x "${python_headers[@]}" -d "${unpacked}"
find "${unpacked}" -name '*.so' -delete # 2.14 has a Python module among them
mkdir -p "${PREFIX}/include"
mv "${unpacked}/tensorflow/include" "${PREFIX}/include/libtensorflow_cc"

# AMD's wheel of 2.14 has libstdc++'s old std::string, and a caller must have the same.
abi=0
if grep --quiet --text '_ZN10tensorflow\w*__cxx11' <(
  unzip -p "${wheel_dir}"/*.whl tensorflow/libtensorflow_framework.so.2
); then abi=1; fi
fill_in "${RECIPE_DIR}/interfaces/tensorflow_cc.pc" "${PREFIX}/lib/pkgconfig" "ABI=${abi}"
fill_in "${RECIPE_DIR}/interfaces/tensorflow-cc.cmake" "${PREFIX}/lib/cmake/tensorflow" "ABI=${abi}"
