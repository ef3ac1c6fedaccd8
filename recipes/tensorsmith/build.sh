#!/usr/bin/env bash
# Not pip: its metadata would require what only the other commands need, and fail `pip check`.
set -euo pipefail
# shellcheck source=recipes/_shared/common.sh
source "${SRC_DIR}/shared/common.sh"

cd "${RECIPE_DIR}"
cd "$(decoded "${SOURCE_DIR}")"
cp -R tools/tensorsmith "${SP_DIR}"
# doctor and tune read the matrix, and find the machine's limits as the recipes do.
mkdir -p "${SP_DIR}/tensorsmith/bundled"
cp --parents matrix.yaml recipes/*/releases.yaml recipes/_shared/bazel_resources.py "${SP_DIR}/tensorsmith/bundled"
