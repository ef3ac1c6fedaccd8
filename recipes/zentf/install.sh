#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"

install_wheel zentf
apply_patches

# TensorFlow loads all that is in tensorflow-plugins at every import. From libzentf's folder, the
# plug-in loads only when settings.json says so.
rm -r "${SP_DIR}/tensorflow-plugins" "${SP_DIR}/_solib_k8"
install -D -m 644 "${RECIPE_DIR}/settings.json" "${PREFIX}/etc/tensorflow/settings.d/zentf.json"

finish_package zentf
# It imports none of these, and its numpy==1.26.4 would have pip replace conda's numpy.
fix_metadata zentf --drop numpy grpcio wheel
