#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${RECIPE_DIR}/shared/wheel.sh"

install_wheel 'tensorflow*'
apply_patches
cp "${RECIPE_DIR}/conda_settings.py" "${SP_DIR}/tensorflow/_conda_settings.py"

# The tensorboard package owns this script.
rm -f "${PREFIX}/bin/tensorboard"

finish_package tensorflow

# Other packages require `tensorflow`, whatever the wheel is called. Nothing imports libclang,
# and the gs:// plug-in is imported only on request.
fix_metadata 'tensorflow*' --rename tensorflow --drop libclang tensorflow-io-gcs-filesystem
