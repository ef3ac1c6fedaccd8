# What this recipe can build. docs/matrix.md describes each key.
# After an edit, `tensorsmith rerender` (or the next `build`) passes it on to builds.json.
axes: [origin]
origins: [wheel] # NVIDIA's binaries, from the archive that --archive names
default: false
install: "" # it comes with tensorflow-tensorrt

releases:
  8.6.1: # for another version, the archive's own is taken
    glibc: "2.17"
    requires: ["cuda-version >=12,<13", cuda-nvrtc]
