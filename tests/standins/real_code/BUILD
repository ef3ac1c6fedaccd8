# The wheel's headers: TensorFlow's and XLA's where its source has them, and the rest in vendored.
cc_library(
    name = "headers",
    textual_hdrs = glob(["third_party/**", "vendored/**"]) + ["//tensorflow:headers"],
    # As upstream's BUILD file for Eigen has them.
    defines = ["EIGEN_MAX_ALIGN_BYTES=64", "EIGEN_ALLOW_UNALIGNED_SCALARS", "EIGEN_USE_AVX512_GEMM_KERNELS=0"],
    includes = [
        "third_party/xla",
        "third_party/xla/third_party/tsl",
        "vendored",
        "vendored/external/cutlass_archive/include",
        "vendored/external/cutlass_archive/tools/util/include",
    ],
    visibility = ["//visibility:public"],
)
