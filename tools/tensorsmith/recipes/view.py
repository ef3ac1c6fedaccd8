"""A build as its recipe sees it, so that the tool and the recipe cannot disagree."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tensorsmith.errors import Refused
from tensorsmith.matrix.model import TENSORFLOW, Build
from tensorsmith.recipes import outputs
from tensorsmith.recipes.digest import SHARED, digest_of
from tensorsmith.recipes.outputs import Package
from tensorsmith.recipes.pins import Row
from tensorsmith.recipes.rows import row_of
from tensorsmith.recipes.script import load_script

# The variant keys that make a build the user's own.
OWN_KEYS = ("wheel_file", "source_dir", "patch_files", "gpu_archs")
# Where an input lies does not matter, as a checksum stands for it.
PATH_KEYS = ("wheel_file", "archive_file", "source_dir", "patch_files")
USUAL_ROCM = "/opt/rocm"


@dataclass(frozen=True)
class RecipeView:
    recipe_dir: Path
    build: Build
    options: Mapping[str, str]  # variant keys

    @cached_property
    def row(self) -> Row:
        row = row_of(self.recipe_dir, self.build)
        return row | row.get("own", {}) if self.options.keys() & OWN_KEYS else row

    @cached_property
    def variant(self) -> dict[str, str]:
        """The keys for conda-build. One checksum stands for all that the row cannot know."""
        unknown = {key: value for key, value in self.options.items() if key not in PATH_KEYS}
        if self.row["device"] == "rocm" and (rocm := self.variable("ROCM_ROOT")) != USUAL_ROCM:
            unknown["rocm"] = rocm
        keys = {key: value for key, value in self.options.items() if key != "patch_checksum"}
        checksum = {"checksum": digest_of([self.row["digest"], unknown], {})} if unknown else {}
        return self.build.variant | keys | checksum

    @property
    def shares_libraries(self) -> bool:
        return bool(self.row.get("lib_label", self.row["label"]) != self.row["label"])

    def python_part(self, revision: int) -> list[Package]:
        return outputs.python_part(self.build, self.row, self.variant, revision)

    def libraries(self, revision: int) -> list[Package]:
        return outputs.libraries(self.build, self.row, self.variant, revision)

    @property
    def packages(self) -> list[Package]:
        """At the row's own revisions. The first stands for the build."""
        libraries = self.libraries(self.row.get("lib_revision", 0))
        return [*self.python_part(self.row["revision"]), *libraries]

    @property
    def chooser(self) -> str | None:
        """The package that keeps a TensorFlow to its device."""
        return self.python_part(0)[-1].name if self.build.recipe == TENSORFLOW else None

    @property
    def uses_bazel(self) -> bool:
        return bool(self.row["uses_bazel"])

    @cached_property
    def meta(self) -> Any:
        """meta.yaml, as conda-build renders it."""
        from tensorsmith.recipes.render import rendered

        return rendered([(self.recipe_dir, self.variant)])[0].meta

    def variable(self, name: str) -> str:
        """What build.sh is told."""
        if name == "ROCM_ROOT":
            if not (root := os.environ.get("ROCM_PATH", "").rstrip("/") or USUAL_ROCM).startswith("/"):
                raise Refused("ROCM_PATH is not an absolute path", "Correct it, or unset it.")
            return root
        if name == "GPU_ARCHS" and "gpu_archs" in self.options:
            return self.options["gpu_archs"]
        if name == "WHEEL_PINS" and "wheel_file" in self.options:
            return ""
        pairs = (entry.partition("=") for entry in self.row["script_env"])
        return next((value for key, _, value in pairs if key == name), "")

    @property
    def patches(self) -> list[Path]:
        """In the order of the build: ours, the user's, and then the wheel's."""
        ours, wheels = (self.variable(name).split() for name in ("SOURCE_PATCHES", "PATCHES"))
        own = filter(None, self.options.get("patch_files", "").split(":"))
        return [self.recipe_dir / "patches" / name for name in (*ours, *own, *wheels)]

    @property
    def shared_dir(self) -> Path:
        return self.recipe_dir.with_name(SHARED)

    def script(self, name: str) -> Any:
        """One of the modules that recipes share."""
        return load_script(self.shared_dir / f"{name}.py")
