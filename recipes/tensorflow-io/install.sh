#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"

module=${PKG_NAME//-/_}
install_wheel "${module}"

if [[ ${module} == tensorflow_io ]]; then
  apply_patches
  # Upstream's unit tests, and the plug-ins for FFmpeg 2 and 3: the one for FFmpeg 4 stays.
  rm -f "${SP_DIR}/tensorflow_io/core/libavro_atds_tests.so"
  rm -f "${SP_DIR}"/tensorflow_io/python/ops/libtensorflow_io_ffmpeg_{2.8,3.4}.so
fi

finish_package "${module}"
fix_metadata "${module}"
