#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/bazel.sh
source "${SRC_DIR}/shared/bazel.sh"

bazel_configure --offline --gib-per-job 1
bazel_build //:parts
install -D bazel-bin/parts "${PREFIX}/bin/parts"
