#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/wheel.sh
source "${SRC_DIR}/shared/wheel.sh"

get_wheels
install_wheel 'jax*'
apply_patches
for record in "${SP_DIR}"/jax*.dist-info; do
  while read -r package; do finish_package "${package}"; done <"${record}/top_level.txt"
  name=${record##*/}
  fix_metadata "${name%%-*}"
done
