"""Makes a meta.yaml that conda-smithy can read.

conda-smithy renders it in a Jinja of its own, which can neither import nor read a file. So there,
and only there, `this` is a table of what shared/this.j2 gives for one build. Its linter
also admits only conda-forge's own keys under `extra`, so it is not shown ours.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tensorsmith.errors import Refused
from tensorsmith.matrix.model import Build
from tensorsmith.recipes.outputs import templates_of

IMPORT = re.compile(r"""\{%-?\s*import\s+["']shared/this\.j2["']\s+as\s+this\s*-?%\}""")
OUR_EXTRAS = re.compile(r"(?m)^(?:  #.*\n)*  (?:install|redistributable|variant):.*\n")
IF_BUILDING = '{% if environ.get("RECIPE_DIR") %}'
PREAMBLE = """\
{if_building}
{original}
{{% else %}}
{{#- conda-smithy's linter cannot import. It sees {build}; no build reads this. #}}
{{% set this = {{
{rows}
}} %}}
{{% endif %}}"""


class _Recorder:
    """Stands between a meta.yaml and this.j2, and writes each answer down as Jinja source."""

    def __init__(self, module: object, words: set[str]) -> None:
        self._module, self._words = module, words
        self._answers: dict[str, str] = {}

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        if callable(value):
            return self._recording(name, value)
        shown = value
        if isinstance(value, dict):
            shown = {key: item for key, item in value.items() if key in self._words}
        self._answers[name] = repr(shown)
        return value

    def _recording(self, name: str, macro: Callable[..., str]) -> Callable[..., str]:
        def call(*arguments: object, **keywords: object) -> str:
            text = str(macro(*arguments, **keywords))
            # What script_env passes through by name depends on the shell that ran the export.
            fixed = re.sub(r"\n *- [A-Z_]+(?=\n|$)", "", text).replace("{", "{{").replace("}", "}}")
            # str.format is the one callable at hand that takes any arguments.
            self._answers.setdefault(name, f"{fixed!r}.format")
            return text

        return call


def lintable(recipe_dir: Path, build: Build) -> str:
    text = (recipe_dir / "meta.yaml").read_text("utf-8-sig")
    if not (found := IMPORT.search(text)):
        raise Refused(
            f"{recipe_dir / 'meta.yaml'} does not import shared/this.j2 as this",
            "Begin it as the other recipes do.",
        )
    templates = templates_of(recipe_dir, build.variant)
    this = _Recorder(templates.get_template("shared/this.j2").module, set(re.findall(r"\w+", text)))
    templates.from_string(IMPORT.sub("", text)).render(this=this)
    # conda-build would read a # with a bracket after it as a selector.
    rows = (f'  "{k}": {v},'.replace("#", r"\x23") for k, v in sorted(this._answers.items()))
    preamble = PREAMBLE.format(
        if_building=IF_BUILDING, original=found[0], build=build, rows="\n".join(rows)
    )
    body, heading, extra = text.replace(found[0], preamble, 1).partition("\nextra:\n")
    if ours := "".join(OUR_EXTRAS.findall(extra)):
        first = extra.index(ours.splitlines()[0])
        hidden = f"  {IF_BUILDING}\n{ours}  {{% endif %}}\n"
        extra = extra[:first] + hidden + OUR_EXTRAS.sub("", extra[first:])
    return body + heading + extra
