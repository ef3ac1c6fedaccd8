# shellcheck shell=bash
# Keeps a virtual environment in the user's cache for each set of pinned requirements.

# shellcheck source=recipes/_shared/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/_shared/common.sh"

# venv_python REQUIREMENTS...: prints the Python of an environment that holds them.
venv_python() {
  local key venv
  key=$(cat "$@" | sha256sum)
  venv="$(cache_dir)/venvs/${key:0:12}"
  if ! is_ready "${venv}"; then
    mkdir -p "${venv%/*}" || give_up "cannot write to $(cache_dir)" "Set TENSORSMITH_CACHE to a folder that you can write to."
    (
      # Two first runs may start at once. flock is missing only from the barest systems.
      if command -v flock >/dev/null; then flock 9; fi
      is_ready "${venv}" || make_venv "${venv}" "$@" >&2
    ) 9>"${venv}.lock" || exit
  fi
  echo "${venv}/bin/python"
}

# The second test fails once the Python that it was made from is gone.
is_ready() {
  [[ -f "$1/ready" && -x "$1/bin/python" ]]
}

make_venv() {
  local venv=$1 log="$1.log" python file options=()
  shift
  python=$(find_python) || give_up "there is no Python 3.11 or later on PATH" "Install one, and run this again."
  for file in "$@"; do options+=(--requirement "${file}"); done
  echo "Setting up Python packages in ${venv}"
  install -m 600 /dev/null "${log}" # pip names its index there, with any token
  "${python}" -I -m venv --clear "${venv}" >"${log}" 2>&1 ||
    give_up "${python} cannot make a virtual environment" "On Debian and Ubuntu, install python3-venv. The log: ${log}"
  PIP_USER=no "${venv}/bin/python" -I -m pip install --disable-pip-version-check --no-input \
    --no-deps "${options[@]}" >>"${log}" 2>&1 ||
    give_up "pip could not install them: $(tail -n 1 "${log}")" "Check the network and pip's settings. The log: ${log}"
  touch "${venv}/ready"
}

find_python() {
  local name
  for name in python3.11 python3 python3.12 python3.13 python3.14 python; do
    if "${name}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "${name}"
      return
    fi
  done
  return 1
}

give_up() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 1
}
