"""Links as Go's rules have cgo do it: in another folder, with only some paths made absolute."""

def _cgo(ctx):
    toolchain = ctx.attr._toolchain[cc_common.CcToolchainInfo]
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-link-executable",
        variables = cc_common.create_link_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            user_link_flags = ctx.fragments.cpp.linkopts,
        ),
    )
    words = " ".join(["'%s'" % flag for flag in flags])
    for option in ("-L", "--sysroot="):
        words = words.replace("'%sexternal/" % option, "%s$top/'external/" % option)
    program = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        inputs = toolchain.all_files,
        outputs = [program],
        command = "top=$PWD; mkdir cgo; cd cgo; echo 'int main() {}' | $top/%s -xc - %s -o $top/%s" %
                  (toolchain.compiler_executable, words, program.path),
    )
    return [DefaultInfo(files = depset([program]))]

cgo = rule(
    _cgo,
    attrs = {"_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain")},
    fragments = ["cpp"],
)
