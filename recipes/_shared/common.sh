# shellcheck shell=bash

# Prints the folder for what outlives a build. conda-build wipes its own.
cache_dir() {
  local home=~ # known even where HOME is not set
  echo "${TENSORSMITH_CACHE:-${XDG_CACHE_HOME:-${home}/.cache}/tensorsmith}"
}

# decoded TEXT: prints what meta.yaml has percent-encoded.
decoded() {
  printf '%b' "${1//%/\\x}"
}

# Prints the folder of the system's ROCm.
rocm_root() {
  local root
  root=$(decoded "${ROCM_ROOT:-/opt/rocm}")
  [[ ${root} == /* ]] || fail "ROCM_PATH is not an absolute path"
  echo "${root%/}"
}

# Stops with a message that `tensorsmith build` shows as the cause.
fail() {
  echo "error: $*" >&2
  exit 1
}

# Starts a step. `tensorsmith build` shows these as the current phase.
step() {
  echo "==> $*"
}
