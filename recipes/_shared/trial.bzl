"""Aspects that show `bazel aquery` what it lacks, and that build single actions of a graph."""

load(":chosen.bzl", "CHOSEN")

Chosen = provider("The chosen outputs of a target and of all that it needs.", fields = ["files"])

def _targets(value):
    """Those in the value of an attribute."""
    items = value.keys() + value.values() if type(value) == "dict" else value
    return [item for item in (items if type(items) == "list" else [items]) if type(item) == "Target"]

def _show(ctx, mnemonic, inputs):
    """Declares an action that never runs, so that aquery lists its inputs."""
    output = ctx.actions.declare_file("tensorsmith_trial/%s.%s" % (ctx.label.name, mnemonic))
    ctx.actions.run_shell(mnemonic = mnemonic, inputs = inputs, outputs = [output], command = "false")

def _headers(target, attributes):
    users = [target] + [
        dependency
        for name in ("deps", "implementation_deps")
        for dependency in _targets(getattr(attributes, name, None))
    ]
    private = [
        file
        for source in _targets(getattr(attributes, "srcs", None))
        for file in source.files.to_list()
        if file.extension in ("h", "hh", "hpp", "inc", "cuh")
    ]
    return depset(private, transitive = [t[CcInfo].compilation_context.headers for t in users if CcInfo in t])

def _sample(target, ctx):
    # A compiler waits for every header that it may read, and Bazel 7 hides those from aquery.
    if any([action.mnemonic == "CppCompile" for action in target.actions]):
        _show(ctx, "TrialHeaders", _headers(target, ctx.rule.attr))
    files = depset(
        [file for action in target.actions for file in action.outputs.to_list() if file.path in CHOSEN],
        transitive = [
            dependency[Chosen].files
            for name in dir(ctx.rule.attr)
            for dependency in _targets(getattr(ctx.rule.attr, name, None))
            if Chosen in dependency
        ],
    )
    return [Chosen(files = files), OutputGroupInfo(trial = files)]

# It follows every edge, so each action keeps the configuration, and the key, of the full build.
sample = aspect(_sample, attr_aspects = ["*"], apply_to_generating_rules = True)

def _goals(target, ctx):
    files = [target.files]
    if OutputGroupInfo in target:  # a program's runfiles are in this group
        files.append(getattr(target[OutputGroupInfo], "_hidden_top_level_INTERNAL_", depset()))
    _show(ctx, "TrialGoals", depset(transitive = files))
    return []

# The graph also has actions that the build never runs. This shows what it asks for.
goals = aspect(_goals)
