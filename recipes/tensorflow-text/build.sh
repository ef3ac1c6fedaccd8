#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${RECIPE_DIR}/shared/wheel.sh"

get_wheels
extract_licenses '*.dist-info/*LICENSE'
install_wheel tensorflow_text
apply_patches
finish_package tensorflow_text
fix_metadata tensorflow_text
