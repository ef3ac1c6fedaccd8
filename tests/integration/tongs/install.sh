#!/usr/bin/env bash
set -euo pipefail
mkdir -p "${PREFIX}/share"
echo "${ORIGIN}" >"${PREFIX}/share/tongs"
