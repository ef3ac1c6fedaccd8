#!/usr/bin/env bash
set -euo pipefail

# Large enough that a kill can fall while it is copied.
head --bytes 20M /dev/urandom >"${PREFIX}/ore"
echo "batch 0" >"${PREFIX}/label"
