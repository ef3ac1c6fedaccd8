#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"

get_wheels
check_libraries '*/libamdcpu_plugin.so' '*/libiomp5.so'
