# What this recipe can build. docs/matrix.md describes each key.
# After an edit, `tensorsmith rerender` (or the next `build`) passes it on to builds.json.
axes: [tf, flavor, origin]
origins:
  wheel: [cpu, avx2, avx512]
needs: [tensorflow]
default: false # it compiles for minutes, so `build` makes it only when it is named

releases:
  2.20.0:
    glibc: "2.17"
    host: [libabseil 20250127.*] # the release in the wheel's include/absl/base/config.h
    # For the runtime's source and headers, which are the same in every Python's wheel.
    wheels:
      - name: tensorflow-cpu
        sha256:
          "3.11": cf756bbe2d256e942ab5d0ad2c858fb40017581494febdb4387c149b1afde780
  2.21.0:
    glibc: "2.28" # its libtensorflow_framework needs 2.27, of which conda-forge has no sysroot
    host: [libabseil 20250814.*]
    wheels:
      - name: tensorflow-cpu
        sha256:
          "3.11": 2b847d217b02ee7731ed91431daf3250daa0196c3c94614d23be27232e6e5b6c
