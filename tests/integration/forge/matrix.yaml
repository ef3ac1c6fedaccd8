# Recipes with no requirements, which conda-build gets through in seconds.
format: 1
defaults: {tf: 1.0, flavor: cpu, python: 3.11, origin: source}
flavors: {cpu: {device: cpu, rank: 0, march: x86-64}}
lines:
  1.0: &line {pythons: [3.11], clang: 18}
  2.0: *line
recipes:
  ingot: &recipe
    axes: [tf, origin]
    origins: [source]
    packages: [ingot, ore]
    releases: {1.0: {glibc: 2.17}, 2.0: {glibc: 2.17}}
  blade: {<<: *recipe, needs: [ingot], packages: [blade]}
