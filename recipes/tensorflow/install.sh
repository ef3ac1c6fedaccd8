#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${RECIPE_DIR}/shared/wheel.sh"

# libtensorflow and libtensorflow_cc hold these, so that a machine stores them once.
link_to_libraries() {
  local name
  for name in libtensorflow_{cc,framework}.so.2; do
    ln --symbolic --force --relative "${PREFIX}/lib/${name}" "${SP_DIR}/tensorflow/${name}"
  done
  rm -r "${SP_DIR}/tensorflow/include"
  ln --symbolic --relative "${PREFIX}/include/libtensorflow_cc" "${SP_DIR}/tensorflow/include"
}

install_settings() {
  local settings="${PREFIX}/etc/tensorflow/settings.d"
  case ${DEVICE} in
  cuda) install -D -m 644 "${RECIPE_DIR}/cuda.json" "${settings}/cuda.json" ;;
  rocm)
    # XLA takes ROCm's bitcode from there, and otherwise from where it was on the build machine.
    mkdir -p "${settings}"
    python -c 'import json, sys; print(json.dumps({"environment": {"ROCM_PATH": sys.argv[1]}}))' \
      "$(decoded "${ROCM_ROOT}")" >"${settings}/rocm.json"
    ;;
  esac
}

install_wheel 'tensorflow*'
apply_patches
cp "${RECIPE_DIR}/conda_settings.py" "${SP_DIR}/tensorflow/_conda_settings.py"

# The tensorboard package owns this script.
rm -f "${PREFIX}/bin/tensorboard"

link_to_libraries
install_settings
finish_package tensorflow

# Other packages require `tensorflow`, whatever the wheel is called. Nothing imports libclang,
# and the gs:// plug-in is imported only on request.
fix_metadata 'tensorflow*' --rename tensorflow --drop libclang tensorflow-io-gcs-filesystem
