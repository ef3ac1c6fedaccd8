load(":cgo.bzl", "cgo")

cgo(name = "go_program")

cc_binary(
    name = "python/ops/libtensorflow_io.so",
    srcs = ["//standin:op.cc"],
    linkshared = True,
    deps = ["@boringssl//:crypto", "@local_config_tf//:libtensorflow_framework", "@local_config_tf//:tf_header_lib"],
)
