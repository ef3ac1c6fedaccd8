sh_binary(
    name = "build_pip_package",
    srcs = ["pack"],
    data = ["//tensorflow_plugin:libamdcpu_plugin.so", "//tensorflow_plugin:libiomp5.so"],
)
