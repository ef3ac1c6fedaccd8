load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

package(default_visibility = ["//visibility:public"])

cc_toolchain_config(
    name = "config",
    abi_libc_version = "local",
    abi_version = "local",
    compiler = "compiler",
    cpu = "k8",
    cxx_builtin_include_directories = INCLUDES,
    host_system_name = "local",
    link_libs = ["-lstdc++"],
    opt_compile_flags = ["-O2"],
    target_libc = "local",
    target_system_name = "local",
    tool_paths = {"gcc": "driver"} | {
        tool: BINUTILS + "/" + tool
        for tool in ("ar", "cpp", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip")
    },
    toolchain_identifier = "local",
)

cc_toolchain(
    name = "compiler",
    all_files = "driver",
    compiler_files = "driver",
    dwp_files = "driver",
    linker_files = "driver",
    objcopy_files = "driver",
    strip_files = "driver",
    toolchain_config = ":config",
)

cc_toolchain_suite(
    name = "toolchain",
    toolchains = {"k8": ":compiler"},
)
