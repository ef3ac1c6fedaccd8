#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${RECIPE_DIR}/shared/wheel.sh"

get_wheels
extract_licenses tensorflow/include/LICENSE '*.dist-info/LICENSE' tensorflow/THIRD_PARTY_NOTICES.txt
