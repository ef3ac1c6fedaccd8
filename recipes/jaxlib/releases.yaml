# What this recipe can build. docs/matrix.md describes each key.
# After an edit, `tensorsmith rerender` (or the next `build`) passes it on to builds.json.
axes: [flavor, python, origin]
origins:
  wheel: [rocm]
  source: [rocm]
default: false
packages: [jaxlib-rocm]

# It has no TensorFlow line. A build takes the last release that has its Python.
releases:
  0.4.16:
    pythons: ["3.9", "3.10"]
    glibc: "2.17"
    requires:
      - importlib-metadata >=4.6
      - ml_dtypes >=0.2.0
      - numpy >=1.22,<2
      - opt_einsum
      - scipy >=1.7,<1.13 # it imports scipy.linalg.tril, which later releases drop
    sources:
      - archives:
          - url: https://github.com/google/jax/archive/jaxlib-v0.4.16.tar.gz
            sha256: 85c8bc050abe0a2cf62e8cfc7edb4904dd3807924b5714ec6277f291c576b5ca
          - url: https://github.com/ROCm/xla/archive/refs/heads/rocm-jaxlib-v0.4.16.tar.gz
            unpinned: true
            folder: xla # AMD's fork
        bazel: "6.6"
        targets: [//jaxlib/tools:build_wheel]
        build: [gcc 12.*, gxx 12.*, lld] # its ROCm rules take no other host compiler
        host: [numpy 1.*, python-build]
        gpu_archs: [gfx900, gfx906, gfx908, gfx90a, gfx1030]
        rocm: "5.6"
        core_hours: 15
  0.10.2:
    pythons: ["3.11", "3.12", "3.13", "3.14"]
    glibc: "2.27"
    requires: [jax ==0.10.2, jaxlib ==0.10.2 cpu_*] # the plug-in declares neither
    wheels:
      - name: jax-rocm7-plugin
        sha256:
          "3.11": fc6c3f6641d99916ea1896353a0c27187f1fcddb811768d4607d7e78834571a3
          "3.12": b3b48436c4536724213bcf152c2706674ef46ef85478b6870b2695d0ef3c69b9
          "3.13": aaec2a78a5733bfb58d45d544e9ad533bbda4814e910e8758106ac59500b9bfa
          "3.14": 674930b9fbe2bee3aeb0ce59c7bc4008537f346d4a756cbc0ffd954192e12929
      - name: jax-rocm7-pjrt
        sha256:
          "3.11": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
          "3.12": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
          "3.13": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
          "3.14": 2e61678a00bfb72a616c555f1acabccc7cd8e64bb36b90b09d6f991c426b24f0
    sources:
      - archives: # the commit that AMD's wheel records
          - url: https://github.com/ROCm/jax/archive/4e057a477c04f5e91747b16dd8836b5a894d9f12.tar.gz
        bazel: "7.7"
        targets: [//jaxlib/tools:jax_rocm_plugin_wheel, //jaxlib/tools:jax_rocm_pjrt_wheel]
        flags: [--config=rocm_clang_local]
        gpu_archs: [gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1200, gfx1201]
        glibc: "2.28"
        rocm: "7.0"
        core_hours: 25
