#!/usr/bin/env bash
set -euo pipefail

mkdir -p "${SP_DIR}/tfcompile"
cp "${RECIPE_DIR}"/tfcompile/*.py "${SP_DIR}/tfcompile"
