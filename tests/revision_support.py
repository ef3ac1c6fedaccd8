"""A channel shaped like ours, in any number of revisions, with tiny libraries that gcc compiles.

A revision is a CPU and a CUDA build of TensorFlow, split and tied together as the recipe does it,
and two extensions: 20 packages. Nothing comes from conda-forge.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from package_support import make_package
from tensorsmith.channel.folder import Channel

SITE = "lib/python3.11/site-packages"
VERSION = "2.20.0"
PARTS = ("libtensorflow", "libtensorflow_cc", "tensorflow-base")


def make_revisions(root, count):
    with TemporaryDirectory() as scratch:
        libraries = _libraries(Path(scratch))
        make_package(root, "python", {"bin/python": ""}, version="3.11.0")
        for revision in range(count):
            # A folder of its own, as make_package writes the whole index each time.
            folder = Path(scratch, str(revision))
            _tensorflow(folder, libraries, "cpu", revision)
            _tensorflow(folder, libraries, "cuda", revision)
            _extensions(folder, libraries, revision)
            for file in folder.glob("linux-64/*.conda"):
                (root / "linux-64" / file.name).write_bytes(file.read_bytes())
    Channel(root).repair_index()


def _libraries(folder):
    def compile(name, source, rpath):
        needs = [] if name == "libtf.so" else ["libtf.so"]
        flags = ["-shared", "-fPIC", "-nostdlib", f"-Wl,-soname,{name},-rpath,{rpath}"]
        (folder / "a.c").write_text(source)
        subprocess.run(["gcc", *flags, "a.c", *needs, "-o", name], cwd=folder, check=True)
        return (folder / name).read_bytes()

    caller = "void TF_Run(void); void use(void) { TF_Run(); }"
    return {
        "core": compile("libtf.so", "void TF_Run(void) {}", "$ORIGIN"),
        "cc": compile("libtf_cc.so", caller, "$ORIGIN"),
        "module": compile("module.so", caller, "$ORIGIN/../../.."),
    }


def _tensorflow(folder, libraries, flavor, revision):
    is_cuda = flavor == "cuda"
    number = (4001 if is_cuda else 1) + revision
    digest = f"h{is_cuda:x}{revision:09x}"
    string = f"{flavor}_wheel_clang18_py311_{digest}_{number}"
    suffix = "-cuda" if is_cuda else ""

    def package(name, files=None, **index):
        identity = {"version": VERSION, "build": string, "build_number": number}
        make_package(folder, name, files, **identity | index)

    def part(name):
        return [f"{name}{suffix} =={VERSION} {string}", *[f"{name} =={VERSION}"] * is_cuda]

    contents = (
        ({"lib/libtf.so": libraries["core"]}, ["tensorflow-abi ==1"]),
        ({"lib/libtf_cc.so": libraries["cc"], "include/tf.h": ""}, part("libtensorflow")),
        ({f"{SITE}/tf/module.so": libraries["module"]}, ["python", *part("libtensorflow_cc")]),
    )
    for name, (files, depends) in zip(PARTS, contents, strict=True):
        rank = {"constrains": [f"{name} =={VERSION} *_{digest}_*"]} if is_cuda else {}
        package(name + suffix, files, depends=depends, **rank or {"track_features": "cpu"})
    admitted = [f"{name} =={VERSION} *_clang18_*" for name in ("tensorflow-base", "libtensorflow")]
    abi = {"version": "1", "build": f"{digest}_{revision}", "build_number": revision}
    package("tensorflow-abi", constrains=admitted, **abi)
    if not is_cuda:
        package("tensorflow", depends=part("tensorflow-base"), track_features="cpu")
        package("tensorflow-cpu", depends=[f"tensorflow =={VERSION} {string}"])
        return
    spare = {"build": string.replace("_h", "_nodriver_h"), "build_number": 0}
    fronts = {name: part(name)[:1] for name in PARTS} | {"tensorflow": part("tensorflow-base")}
    for name, depends in fronts.items():
        package(name, depends=[*depends, "__cuda >=12"])
        package(name, depends=depends, track_features="a b c", **spare)


def _extensions(folder, libraries, revision):
    for name in ("tensorflow-text", "zentf"):
        make_package(
            folder,
            name,
            {f"{SITE}/{name}/module.so": libraries["module"], f"{SITE}/{name}/__init__.py": ""},
            build=f"wheel_clang18_py311_h{revision:010x}_{revision}",
            build_number=revision,
            depends=["python", f"tensorflow =={VERSION}", "tensorflow-abi ==1"],
        )
