# What this recipe can build. docs/matrix.md describes each key.
# After an edit, `tensorsmith rerender` (or the next `build`) passes it on to builds.json.
axes: [tf, python, origin]
origins: [wheel, source]
needs: [tensorflow]

# The packages that every Python shares, where a wheel below has `libraries`.
# `without` lists the files that go only into the Python package.
libraries:
  packages: [libzentf]
  without: [install.sh, settings.json, run_test.py]

releases:
  2.20.0:
    version: 5.2.0
    glibc: "2.27"
    wheels:
      - name: zentf
        libraries: 864f79df8c5b3be1cc393d9c9eaa02913210510799d2a485dd061d9f232c2f86
        sha256:
          "3.9": 17a42d4af2d918dc9eb80df28b9789f2d0da8448e184d84211c77c19d38efcb5
          "3.10": 9bf5f275c2e08c67a86409c3fdc25798f3c9351bd3f10af4aee168e0ccfa3a72
          "3.11": 89832a7707a90fce83eb210c8a65f96f12d5fde66c12347fd48c22bdf1931c70
          "3.12": 6605c70dee424560621def6ee4a9e4b02c3a71c86adf98eeffe35bbb67e42ee4
          "3.13": c9bbdb2937bdfd2888cdd88f99f29658a216eb16d82313cfad51afe7e37a4158
    sources:
      - &zentf-source
        archives: # the commit of tag v5.2
          - url: https://github.com/amd/ZenDNN-tensorflow-plugin/archive/2b82f4b30d90f59fb4300cc8811f94393dda863b.tar.gz
        bazel: "7.7"
        targets: [//tensorflow_plugin/tools/pip_package:build_pip_package]
        build: [gcc 13.*, gxx 13.*, cmake 3.*, make, ninja] # ZenDNN's rule calls gcc and g++ by name
        glibc: "2.28"
        core_hours: 3
  2.21.0:
    version: 2.21.0.0
    glibc: "2.28"
    wheels:
      - name: zentf
        libraries: ba11797125cef1c3030142d94c8a86a742b80527c251d99869297a1265345db5
        sha256:
          "3.10": 7fa99b5d38caeb47f92c74868565e300944cfe1a9b20fb926ac44d45b8ca8205
          "3.11": f65ff0b23bfdbe016ff533646caa6e837734ca1746a147dce752cf08f0419fe8
          "3.12": 8593327b7489430e17a9bddeda9b0e1fab72cff30984ebbe4134f188b05b916b
          "3.13": 491375ef1849cacc546018864c9d668272d353e41211b11c221a865dae9bf724
    sources:
      - <<: *zentf-source
        archives: # the commit that AMD's wheel records
          - url: https://github.com/amd/ZenDNN-tensorflow-plugin/archive/307737e55ad34415b2c8f41239b64421319a5887.tar.gz
        build: [gcc 14.*, gxx 14.*, cmake 3.*, make, ninja]
