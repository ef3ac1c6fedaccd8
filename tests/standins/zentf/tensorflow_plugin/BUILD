package(default_visibility = ["//visibility:public"])

# As ZenDNN is built: by CMake in one action, with compilers that are called by name.
genrule(
    name = "zendnn",
    srcs = ["CMakeLists.txt", "//standin:scale.cc"],
    outs = ["libzendnn.a"],
    cmd = """
        git --version
        cmake -G Ninja -S tensorflow_plugin -B $(@D)/build -DCMAKE_CXX_COMPILER=g++ -DCMAKE_INSTALL_PREFIX=$$PWD/$(@D)/root
        cmake --build $(@D)/build --target install
        [ "$${ZENDNNL_MANYLINUX_BUILD:-}" = 1 ] && lib=lib64 || lib=lib
        cp $(@D)/root/$$lib/libzendnn.a $@
    """,
)

cc_binary(name = "libiomp5.so", srcs = ["//standin:scale.cc"], linkshared = True)

cc_binary(
    name = "libamdcpu_plugin.so",
    srcs = ["libzendnn.a", "//standin:op.cc"],
    linkopts = ["-Wl,--undefined=scale"],
    linkshared = True,
    deps = ["@local_config_tf//:libtensorflow_framework", "@local_config_tf//:tf_header_lib"],
)
