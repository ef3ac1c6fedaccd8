#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/_shared/common.sh
source "${SRC_DIR}/shared/common.sh"

archive=$(decoded "${ARCHIVE_FILE:-}")
[[ ${archive} == /* && -f ${archive} ]] ||
  fail "download TensorRT's tar file from NVIDIA, and give it with --archive, or its absolute path as archive_file"

step "unpacking the archive"
# GNU tar itself refuses a path that leads out of the folder.
mkdir unpacked
tar --extract --gzip --no-same-owner --directory unpacked --strip-components 1 \
  --exclude '*.a' --exclude stubs --exclude '*.whl' --exclude '*/data/*' <"${archive}"
[[ -n $(compgen -G "unpacked/lib/libnvinfer.so.${PKG_VERSION%.*}.*") ]] ||
  fail "the archive does not hold TensorRT ${PKG_VERSION}. Set the variant key tensorrt_version."

mkdir -p stage "${PREFIX}"/{include,lib,share/doc/tensorrt}
cp --no-dereference unpacked/lib/lib*.so* stage
step "setting run paths"
python "${SRC_DIR}/shared/fix_rpaths.py" stage stage
mv stage/* "${PREFIX}/lib"
cp unpacked/include/*.h "${PREFIX}/include"
if [[ -d unpacked/doc ]]; then cp -r unpacked/doc/. "${PREFIX}/share/doc/tensorrt"; fi
