# What this recipe can build. docs/matrix.md describes each key.
# After an edit, `tensorsmith rerender` (or the next `build`) passes it on to builds.json.
axes: [tf, python, origin]
origins: [wheel, source]
needs: [tensorflow]
defaults: {tf: 2.16.2} # the line that it is released for
packages: [tensorflow-io, tensorflow-io-gcs-filesystem]

releases:
  2.16.2:
    version: 0.37.1
    glibc: "2.17"
    wheels:
      - name: tensorflow-io
        sha256:
          "3.9": 43e8234271e39aece83edb2595b0e47dbc056984b95f3dc3d26cd4f9433944ef
          "3.10": dee4a2d6c3586bda78d747d003d063ec503c6ac124c24d4dfcf4f105cd9309a1
          "3.11": b072ae78143df8f786d3cbb9060b76f17f966824dd1e7906d3252c79525d2358
          "3.12": 1abf9b8db2faa37c94aed7fef267c93e0fba30b6ec30f857a39ea7e89bf3748d
      - name: tensorflow-io-gcs-filesystem
        sha256:
          "3.9": 0df00891669390078a003cedbdd3b8e645c718b111917535fa1d7725e95cdb95
          "3.10": 9679b36e3a80921876f31685ab6f7270f3411a4cc51bc2847e80d0e4b5291e27
          "3.11": ee7c8ee5fe2fd8cb6392669ef16e71841133041fee8a330eff519ad9b36e4556
          "3.12": 286389a203a5aee1a4fa2e53718c661091aa5fea797ff4fa6715ab8436b02e6c
    sources:
      - archives:
          - url: https://github.com/tensorflow/io/archive/refs/tags/v0.37.1.tar.gz
            unpinned: true
        bazel: "6.6"
        targets: [//tensorflow_io/..., //tensorflow_io_gcs_filesystem/...]
        core_hours: 6
  2.17.1:
    version: 0.37.1
    glibc: "2.17"
    wheels:
      - name: tensorflow-io
        sha256:
          "3.9": 43e8234271e39aece83edb2595b0e47dbc056984b95f3dc3d26cd4f9433944ef
          "3.10": dee4a2d6c3586bda78d747d003d063ec503c6ac124c24d4dfcf4f105cd9309a1
          "3.11": b072ae78143df8f786d3cbb9060b76f17f966824dd1e7906d3252c79525d2358
          "3.12": 1abf9b8db2faa37c94aed7fef267c93e0fba30b6ec30f857a39ea7e89bf3748d
      - name: tensorflow-io-gcs-filesystem
        sha256:
          "3.9": 0df00891669390078a003cedbdd3b8e645c718b111917535fa1d7725e95cdb95
          "3.10": 9679b36e3a80921876f31685ab6f7270f3411a4cc51bc2847e80d0e4b5291e27
          "3.11": ee7c8ee5fe2fd8cb6392669ef16e71841133041fee8a330eff519ad9b36e4556
          "3.12": 286389a203a5aee1a4fa2e53718c661091aa5fea797ff4fa6715ab8436b02e6c
