load("@settings//:settings.bzl", "CUDA", "ROCM")

package(default_visibility = ["//visibility:public"])

GPU = ["-x", "cuda", "-w", "-DGOOGLE_CUDA=1"] if CUDA else ["-x", "rocm", "-w", "-DTENSORFLOW_USE_ROCM=1", "-DEIGEN_USE_HIP", "-D__HIP_PLATFORM_AMD__"]

# With a flag of its own, the trial takes this slow file too, and compiles it beside the next.
cc_library(name = "kernels", srcs = ["kernels_gpu.cc"], copts = GPU + ["-O3", "--oldest-gpu"], deps = ["//:headers"], linkstatic = True)

cc_library(name = "cub", srcs = ["cub_gpu.cc"], copts = GPU + ["--newest-gpu"], deps = ["//:headers"], linkstatic = True)

cc_library(name = "every_gpu", srcs = ["every_gpu.cc"], copts = GPU, deps = ["//:headers"], linkstatic = True)

cc_library(name = "xla_runtime", srcs = glob(["xla_runtime/*"]), copts = ["-w"], deps = ["//:headers"], linkstatic = True)

cc_binary(
    name = "check",
    srcs = ["check.cc", "libtensorflow_framework.so.2"],
    copts = ["-w"],
    linkopts = ["-Wl,--allow-shlib-undefined"],
    deps = ["//:headers"],
)

PARTS = ["kernels", "cub", "every_gpu"] if CUDA else ["kernels", "every_gpu"] if ROCM else ["xla_runtime"]

genrule(
    name = "results",
    srcs = PARTS + ["check"],
    outs = ["results.tar"],
    cmd = "tar --create --dereference --transform 's|.*/||' --file $@ $(SRCS)",
)
