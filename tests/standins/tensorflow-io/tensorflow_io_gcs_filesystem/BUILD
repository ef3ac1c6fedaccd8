cc_binary(
    name = "core/libgcs.so",
    srcs = ["//standin:op.cc"],
    linkshared = True,
    deps = ["@boringssl//:crypto", "@local_config_tf//:libtensorflow_framework", "@local_config_tf//:tf_header_lib"],
)
