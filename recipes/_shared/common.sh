# shellcheck shell=bash

# Prints the folder for what outlives a build. conda-build wipes its own.
cache_dir() {
  echo "${TENSORSMITH_CACHE:-${XDG_CACHE_HOME:-${HOME}/.cache}/tensorsmith}"
}

# Starts a step. `tensorsmith build` shows these as the current phase.
step() {
  echo "==> $*"
}
