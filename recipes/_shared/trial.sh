# shellcheck shell=bash disable=SC2154 # source.sh sets the variables
# What would fail in a build's sixth hour fails in its first minutes. docs/source-builds.md has more.

# run_trial [SCRIPT]: that of build_targets.
run_trial() {
  local package=tensorsmith_trial steps="${bazel_state}/trial.json" cause
  step "trial: analysing the whole build"
  build_with_fallback --nobuild -- "${targets[@]}"

  step "trial: choosing files"
  mkdir -p "${package}"
  touch "${package}/BUILD"
  cp "${shared}/trial.bzl" "${package}"
  if ! choose_files "${package}" "${steps}"; then
    doubt "the trial could not read Bazel's graph of this tree"
  elif ! compile_files "${package}"; then
    # An action that failed is one of the build's own, and would fail there too.
    ! grep --quiet -E '^ERROR: .*:[0-9]+:[0-9]+: .* failed: ' "${package}/log" || exit 1
    doubt "Bazel could not build the trial's files"
  else
    step "trial: linking and packing placeholders"
    cause=$("${BUILD_PREFIX}/bin/python" -B "${shared}/trial_placeholders.py" "${steps}" "$@") ||
      doubt "${cause:-the trial could not make its placeholders}"
  fi
  rm -r "${package}"
}

# choose_files PACKAGE STEPS
choose_files() {
  echo 'CHOSEN = {}' >"$1/chosen.bzl"
  run_bazel aquery --output=textproto --include_param_files \
    --aspects="//$1:trial.bzl%sample,//$1:trial.bzl%goals" "deps(set(${targets[*]}))" |
    "${BUILD_PREFIX}/bin/python" -B "${shared}/trial_plan.py" --chosen "$1/chosen.bzl" --steps "$2" \
      --hard-files "${RECIPE_DIR}/from_source/hard_files.txt" "${applied_patches[@]}"
}

# compile_files PACKAGE
compile_files() {
  step "trial: compiling a file of each kind"
  build_with_fallback --aspects="//$1:trial.bzl%sample" --output_groups=trial \
    --norun_validations --show_result=0 -- "${targets[@]}" | tee "$1/log"
}

# doubt CAUSE: for a failure that may be the trial's own. It must not bar a build that would succeed,
# and what the build compiles meanwhile stays in the cache.
doubt() {
  [[ -z ${trial_only:-} ]] || fail "$1"
  echo "warning: $1. The build goes on, and may fail there at its end."
}
