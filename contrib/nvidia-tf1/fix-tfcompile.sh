#!/usr/bin/env bash
# Why: LLVM 10 moved CGFT_ObjectFile from class llvm::TargetMachine to namespace llvm. NVIDIA's
#   TensorFlow 1.15.5 builds with an LLVM from after the move, but tfcompile uses the old name.
# Upstream: NVIDIA reports it fixed in branch r1.15.5+nv22.04
# Drop-when: nobody needs tfcompile from a container older than 22.04-tf1-py3
#
# Usage: fix-tfcompile.sh [SOURCE_FOLDER]. The default is the folder in NVIDIA's container.
# This is not a patch, because the lines around that name in NVIDIA's tree are not confirmed.
set -euo pipefail

old=llvm::TargetMachine::CGFT_ObjectFile
new=llvm::CGFT_ObjectFile
file=${1-/opt/tensorflow/tensorflow-source}/tensorflow/compiler/aot/embedded_protocol_buffers.cc

fail() {
  printf '%s\n' "error: $1" "$2" >&2
  exit 1
}

if (($# > 1)); then
  fail "too many arguments" "Usage: $0 [SOURCE_FOLDER]"
elif [[ ! -f ${file} || ! -r ${file} ]]; then
  fail "cannot read ${file}" "Give the folder that holds TensorFlow's WORKSPACE file."
elif grep -qw -- "${old}" "${file}"; then
  sed -i "s/\\<${old}\\>/${new}/g" -- "${file}"
  echo "fixed: ${file}"
elif grep -qw -- "${new}" "${file}"; then
  echo "already fixed: ${file}"
else
  fail "${file} has neither ${old} nor ${new}" \
    "Nothing was changed. Check that this is NVIDIA's TensorFlow 1.15.5."
fi
