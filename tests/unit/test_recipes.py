"""What the recipes will make, and what a change rebuilds."""

from functools import partial

import pytest

from support import ROOT, edit
from tensorsmith.build.revision import revision_of
from tensorsmith.errors import Refused
from tensorsmith.matrix.selection import default_build
from tensorsmith.project import Project
from tensorsmith.recipes.outputs import Package, outputs, rendered
from tensorsmith.recipes.rerender import rerender, stale_files
from tensorsmith.recipes.view import RecipeView

TF_16, TF_20 = "tensorflow-2.16.2-cpu-py311-wheel", "tensorflow-2.20.0-cpu-py311-wheel"
TEXT_16, TEXT_20 = "tensorflow-text-2.16.2-py311-wheel", "tensorflow-text-2.20.0-py311-wheel"
ZENTF = "zentf-2.20.0-py311-wheel"
SOURCE = "tensorflow-2.21.0-cpu-py311-source"
WATCHED = {SOURCE, TF_16, TF_20, TEXT_16, TEXT_20, ZENTF, "tensorflow-2.20.0-cpu-py312-wheel"}


def packages(root):
    project = Project(root)
    rerender(project)
    return {
        str(build): outputs(project.recipe_dir(name), build, 0)
        for name, builds in project.matrix.builds.items()
        for build in builds
        if str(build) in WATCHED
    }


def test_the_generated_files_are_committed_up_to_date():
    assert list(stale_files(Project(ROOT))) == []


def test_tensorflow_makes_its_six_packages(root):
    made = packages(root)[TF_20]
    assert [(package.name, package.version) for package in made] == [
        ("tensorflow-base", "2.20.0"),
        ("libtensorflow", "2.20.0"),
        ("libtensorflow_cc", "2.20.0"),
        ("tensorflow-abi", "2.20.0.clang18"),
        ("tensorflow", "2.20.0"),
        ("tensorflow-cpu", "2.20.0"),
    ]
    assert made[0].build_string.startswith("cpu_wheel_clang18_py311_h")


@pytest.mark.parametrize(
    ("file", "old", "new", "rebuilt"),
    [
        ("recipes/zentf/install.sh", "apply_patches", "apply_patches # again", {ZENTF}),
        ("recipes/_shared/source.sh", "copying", "taking", {SOURCE}),
        ("matrix.yaml", "libcublas >=12.5.3.2", "libcublas >=12.6", set()),
        ("recipes/tensorflow-text/run_test.py", "anvil", "forge", {TEXT_16, TEXT_20}),
        ("recipes/_shared/wheel.sh", "installing", "unpacking", WATCHED),
        (
            "recipes/tensorflow/patches/keep-symbols-private.patch",
            "not sent",
            "sent",
            {TF_20, "tensorflow-2.20.0-cpu-py312-wheel", SOURCE},
        ),
        (
            "recipes/tensorflow/patches/series.yaml",
            "2.16.2:\n    - apply",
            "2.16.2:\n    # apply",
            {TF_16},
        ),
        ("matrix.yaml", "cf756bbe", "cf756bbf", {TF_20}),
        ("matrix.yaml", "keras >=3.0.0", "keras >=3.1.0", {TF_16}),
        ("matrix.yaml", '"3.12"]\n    clang: 17', '"3.12"]\n    clang: 18', {TF_16, TEXT_16}),
        ("matrix.yaml", "# Everything", "# All", set()),
        ("matrix.yaml", "  tf: 2.20.0", "  tf: 2.16.2", set()),
    ],
)
def test_a_change_rebuilds_just_what_it_affects(root, file, old, new, rebuilt):
    before = packages(root)
    edit(root / file, old, new)
    after = packages(root)
    assert {build for build in WATCHED if before[build] != after[build]} == rebuilt


def test_the_folder_and_stray_files_do_not_count(root):
    for name in ("README.md", ".build.sh.swp", "build.sh~"):
        (root / "recipes/zentf" / name).write_bytes(b"\xff")
    build = default_build(Project(ROOT).matrix, "zentf")
    assert packages(root)[ZENTF] == outputs(ROOT / "recipes/zentf", build, 0)


def test_a_linked_folder_and_a_patch_that_meta_yaml_lists_count(root):
    (root / "recipes/zentf/extra").symlink_to(root / "recipes/tensorflow-io")
    (root / "recipes/zentf/patches/series.yaml").write_text("# none\n")
    seen = [packages(root)[ZENTF]]
    for file in ("tensorflow-io/install.sh", "zentf/patches/mine.patch"):
        (root / "recipes" / file).write_text("changed")
        assert packages(root)[ZENTF] not in seen
        seen.append(packages(root)[ZENTF])


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (
            "patches/series.yaml",
            "wheel:",
            "wheel: {2.20.0: [gone.patch]}",
            r"series.yaml, line 2: there is no patch",
        ),
        ("meta.yaml", "{{ this.number }}", "{{ this.number }", r"meta.yaml, line 10: "),
        ("meta.yaml", "string: {{ this.string }}", "", "does not identify each of its packages"),
        ("meta.yaml", "{{ this.string }}", "mine", "does not identify each of its packages"),
        ("meta.yaml", "this.tensorflow()", "this.tensorflw()", r"line \d+: .*tensorflw"),
        ("meta.yaml", "this.tensorflow()", "this.tensorflow(gc=14)", r"line \d+: .*'gc'"),
        ("patches/series.yaml", "wheel:", "wheel: &a {<<: *a}", "into itself"),
    ],
)
def test_a_mistake_in_a_recipe_is_refused(root, file, old, new, expected):
    edit(root / "recipes/zentf" / file, old, new)
    with pytest.raises(Refused, match=expected):
        packages(root)


def test_a_requirement_may_render_to_nothing(root, matrix):
    recipe, build = root / "recipes/zentf", default_build(matrix, "zentf")
    edit(recipe / "meta.yaml", "- unzip", '- {{ "unzip" if false }}')
    assert not RecipeView(recipe, build, {}).uses_bazel


def test_every_patch_says_why_and_until_when():
    patches = list(ROOT.glob("recipes/*/patches/*.patch"))
    assert patches
    for patch in patches:
        header = "\n" + patch.read_text().partition("\n--- ")[0]
        assert all(f"\n{key}: " in header for key in ("Why", "Upstream", "Drop-when")), patch


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        ([], 0),
        (["base-1-avx2_haa_2000", "meta-1-avx2_haa_2000"], 0),
        (["base-1-avx2_hbb_2000", "meta-1-avx2_hbb_2000"], 1),
        (["base-1-avx2_haa_2000"], 1),
        (["base-1-avx2_haa_2000", "meta-1-avx2_haa_2000", "base-1-avx2_hbb_2001"], 2),
        (["base-1-avx2_own_hbb_2500"], 0),
        (["base-1-cpu_hbb_7", "base-2-avx2_hbb_2007"], 0),
    ],
    ids=["new", "same", "changed", "incomplete", "changed back", "the user's own", "other builds"],
)
def test_a_revision_sorts_above_the_one_that_it_replaces(present, expected):
    def made(revision):
        return [Package(name, "1", f"avx2_haa_{2000 + revision}") for name in ("base", "meta")]

    assert revision_of(made, present) == expected


def test_a_revision_sorts_above_one_whose_packages_had_other_names():
    def made(revision):
        return [Package(name, "1", f"cuda_haa_{2000 + revision}") for name in ("new", "base")]

    assert revision_of(made, ["base-1-cuda_hbb_2000"]) == 1


@pytest.mark.parametrize(
    ("version", "demerits"), [("2.20.1", [0, 0, 0]), ("9.0", [1, 1, 0]), ("2.21.5", [1, 1, 0])]
)
def test_a_version_above_that_of_a_later_line_is_ranked_below_it(root, version, demerits):
    edit(root / "matrix.yaml", "version: 2.20.1", f"version: {version}")
    rerender(Project(root))
    metas = (
        rendered(root / "recipes/tensorflow-text", {"tf": line})[0]
        for line in ("2.17.1", "2.20.0", "2.21.0")
    )
    assert [len(meta["build"]["track_features"]) for meta in metas] == demerits


def test_no_build_is_taken_for_a_revision_of_another():
    project = Project(ROOT)
    builds = [b for b in project.matrix.builds["tensorflow-io"] if b.python == "3.11"]
    made = {b: partial(outputs, project.recipe_dir(b.recipe), b) for b in builds}
    channel = []
    for packages in made.values():
        channel += map(str, packages(revision_of(packages, channel)))
    assert [revision_of(packages, channel) for packages in made.values()] == [0, 0, 0]
