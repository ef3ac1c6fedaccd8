#!/usr/bin/env bash
# Starts a command in an image, for a user whom the image does not know.
set -euo pipefail

fail() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 1
}

runs_programs() {
  local probe status=0
  probe=$(mktemp "$1/probe.XXXXXX" 2>/dev/null) || return
  echo '#!/bin/sh' >"${probe}"
  chmod u+x "${probe}"
  "${probe}" 2>/dev/null || status=$?
  rm "${probe}"
  return "${status}"
}

cache=${TENSORSMITH_CACHE:?}
if ! { mkdir -p "${cache}"/{home,tmp} 2>/dev/null && runs_programs "${cache}/tmp"; }; then
  fail "user ${EUID} cannot write programs to ${cache} and run them" \
    "Mount a folder of your own there, without noexec. containers/run does."
fi
if ! runs_programs "${TMPDIR:-/tmp}"; then
  echo "warning: programs cannot run in ${TMPDIR:-/tmp}, so TMPDIR is ${cache}/tmp" >&2
  export TMPDIR=${cache}/tmp
fi

# With no entry in /etc/passwd, Bazel, git and Python go by these.
export HOME=${cache}/home USER=${USER:-user${EUID}}
export LOGNAME=${USER}

# The base image's own set-up, such as the PATH of its compilers.
if command -v manylinux-entrypoint >/dev/null; then set -- manylinux-entrypoint "$@"; fi
exec "$@"
