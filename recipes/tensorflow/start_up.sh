# shellcheck shell=bash
# Needs shared/wheel.sh.

# Installs the modules that apply-environment-settings.patch calls at `import tensorflow`.
install_start_up() {
  local package="${SP_DIR:?}/tensorflow" origin=${ORIGIN:?}
  if [[ ${origin} == wheel && -n ${WHEEL_FILE:-} ]]; then origin=own; fi
  fill_in "${RECIPE_DIR:?}/conda_cpu.py" "${package}" "ORIGIN=${origin}" "MARCH=${MARCH:?}"
  mv "${package}"/{,_}conda_cpu.py
  cp "${RECIPE_DIR}/conda_settings.py" "${package}/_conda_settings.py"
}
