"""Repositories that are written from the environment, and flags for configs to set."""

def _configure(ctx):
    script = ctx.path(Label("//standin:repositories.py"))
    result = ctx.execute(["python3", "-B", script, ctx.name])
    if result.return_code:
        fail(result.stderr)

configured = repository_rule(_configure)

Value = provider("The value of a flag", fields = ["value"])

def _flag(ctx):
    return [Value(value = ctx.build_setting_value)]

bool_flag = rule(_flag, build_setting = config.bool(flag = True))
string_flag = rule(_flag, build_setting = config.string(flag = True))
