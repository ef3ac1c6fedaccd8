format: 1
defaults: {tf: 1.0, flavor: cpu, python: 3.11, origin: wheel}
flavors: {cpu: {device: cpu, rank: 0, march: x86-64}}
lines: {1.0: {pythons: [3.11], clang: 18}}
recipes:
  tongs:
    axes: [origin]
    origins: [wheel]
    packages: [libtongs, tongs]
    releases: {1.0: {glibc: 2.17}}
