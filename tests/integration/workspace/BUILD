load("@conda//:flavor.bzl", "GPU_COPTS")

cc_binary(
    name = "libclamp_op.so",
    srcs = ["clamp_op.cc"],
    linkshared = True,
    deps = ["@tensorflow//:framework"],
)

cc_binary(
    name = "libscale.so",
    srcs = ["scale_gpu.cc"],
    copts = GPU_COPTS,
    linkshared = True,
    deps = ["@conda//:gpu"],
)

# The tests add part_*.cc, to have many actions.
cc_binary(
    name = "parts",
    srcs = ["parts.cc"] + glob(["part_*.cc"]),
    linkopts = ["-lz"],
)
