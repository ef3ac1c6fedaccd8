# shellcheck shell=bash
# The steps from a wheel to a conda package. meta.yaml sets WHEEL_PINS and PATCHES.

shared="${RECIPE_DIR:?}/shared"
# shellcheck source=recipes/_shared/common.sh
source "${shared}/common.sh"

# Where a recipe's first half leaves wheels for its second.
wheel_dir="${SRC_DIR:?}/wheels"

# Gets the pinned wheels, from the cache if they are there.
fetch_wheels() {
  step "fetching wheels"
  local pins
  read -ra pins <<<"${WHEEL_PINS:?}"
  mkdir -p "${wheel_dir}"
  python "${shared}/fetch_wheels.py" --cache "$(cache_dir)/wheels" "${pins[@]}" |
    xargs --delimiter '\n' --no-run-if-empty ln --symbolic --force --target-directory "${wheel_dir}"
}

# install_wheel PATTERN: installs the wheel whose distribution's name matches.
install_wheel() {
  step "installing the wheel"
  # shellcheck disable=SC2086 # a pattern
  "${PYTHON}" -m pip --isolated install --no-index --no-deps --no-compile --no-cache-dir \
    --disable-pip-version-check --root-user-action ignore "${wheel_dir}"/$1-*.whl
}

# apply_patches [FOLDER]: applies this build's patches, to site-packages unless told otherwise.
# shellcheck disable=SC2120 # the argument is optional
apply_patches() {
  local name
  for name in ${PATCHES:-}; do
    step "applying ${name}"
    patch --batch --forward --fuzz 0 --no-backup-if-mismatch --strip 1 \
      --directory "${1:-${SP_DIR:?}}" --input "${RECIPE_DIR}/patches/${name}"
  done
}

# finish_package FOLDER: makes a folder of site-packages find its libraries, and compiles it.
finish_package() {
  step "setting run paths"
  "${PYTHON}" "${shared}/fix_rpaths.py" "${SP_DIR}/$1" "${SP_DIR}/tensorflow" "${PREFIX:?}/lib"
  step "compiling Python files"
  "${PYTHON}" -W ignore -m compileall -q -j "${CPU_COUNT:-1}" -s "${PREFIX}" "${SP_DIR}/$1"
}

# fix_metadata PATTERN [OPTION...]: comes last, as it records the files as they now are.
fix_metadata() {
  step "correcting pip's metadata"
  "${PYTHON}" "${shared}/fix_metadata.py" "${SP_DIR}" "$@"
}

# extract_licenses PATTERN...: takes files out of the wheels, to where license_file looks.
extract_licenses() {
  local wheel
  for wheel in "${wheel_dir}"/*.whl; do
    unzip -q -j -o "${wheel}" "$@" -d "${SRC_DIR}"
  done
}
