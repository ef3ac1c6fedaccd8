# The BUILD file of @tensorflow: an installed or unpacked wheel, for code that links against it.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "headers",
    hdrs = glob(["include/**"], exclude = ["include/external/**"]),
    # As tf.sysconfig.get_compile_flags() has it: tensors are aligned to 64 bytes in every flavor.
    defines = ["EIGEN_MAX_ALIGN_BYTES=64"],
    includes = ["include"],
)

cc_library(
    name = "framework",
    srcs = ["libtensorflow_framework.so.2"],
    deps = [":headers"],
)
