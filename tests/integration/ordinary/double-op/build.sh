#!/usr/bin/env bash
set -euo pipefail

flags=$("${PYTHON}" -c 'from tensorflow import sysconfig as s; print(*s.get_compile_flags(), *s.get_link_flags())')
mkdir "${SP_DIR}/double_op"
cp __init__.py "${SP_DIR}/double_op"
# shellcheck disable=SC2086 # lists of flags
"${CXX}" ${CXXFLAGS} -DNDEBUG -shared double_op.cc ${flags} ${LDFLAGS} -o "${SP_DIR}/double_op/op.so"
