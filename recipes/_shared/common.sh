# shellcheck shell=bash

# Prints the folder for what outlives a build. conda-build wipes its own.
cache_dir() {
  local home=~ # known even where HOME is not set
  echo "${TENSORSMITH_CACHE:-${XDG_CACHE_HOME:-${home}/.cache}/tensorsmith}"
}

# Starts a step. `tensorsmith build` shows these as the current phase.
step() {
  echo "==> $*"
}
