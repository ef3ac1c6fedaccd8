#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"

fetch_wheels
install_wheel anvil
apply_patches
finish_package anvil
fix_metadata anvil
