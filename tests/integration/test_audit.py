"""Each fault is planted in a tiny package, and the audit must find it and nothing else."""

import base64
import hashlib
import itertools
import json
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from package_support import Link, edit_index, make_channel, make_package
from support import run, snapshot, tensorsmith
from tensorsmith.audit import leaks
from tensorsmith.audit.auditor import audit_channel
from tensorsmith.audit.libraries import check_libraries
from tensorsmith.channel.folder import Channel
from tensorsmith.errors import Failed
from tensorsmith.recipes.outputs import Package
from tensorsmith.toolchain.conda_forge import package_cache

SITE = "lib/python3.11/site-packages"
WORK = "/home/ci/bld/tool_1798207136498"
PLACEHOLDER = f"{WORK}/_h_env{'_placehold' * 20}"
# In pieces, so that no scanner takes this file for a leak.
KEY = "-----BEGIN PRIVATE " + "KEY-----\n" + "MIIE" * 16 + "\n"


@pytest.fixture
def forge(tmp_path, monkeypatch):
    """Stands for conda-forge, as a mirror does."""
    folder = make_channel(tmp_path / "forge")
    monkeypatch.setenv("TENSORSMITH_CONDA_FORGE", folder.as_uri())
    return folder


@pytest.fixture
def lab(tmp_path, forge):
    return make_channel(tmp_path / "our channel")


@pytest.fixture
def faults(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("TENSORSMITH_CACHE", str(tmp_path / "cache"))
    return lambda *only: [f"{f.check}: {f}" for f in audit_channel(lab, only).findings]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Compiles a library that defines and calls the named functions, and links nothing unasked."""
    if not shutil.which("gcc"):
        pytest.skip("this needs gcc")
    root, numbers = tmp_path_factory.mktemp("libraries"), itertools.count()

    def compile(name, defines="", calls="", needs=(), rpath="$ORIGIN", version=None, text=""):
        folder = root / str(next(numbers))
        folder.mkdir()
        (folder / "a.c").write_text(
            "".join(f"void {function}(void) {{}}\n" for function in defines.split())
            + "".join(f"void {function}(void);\n" for function in calls.split())
            + f"void use(void) {{ {''.join(f'{function}();' for function in calls.split())} }}\n"
            + "void optional(void) __attribute__((weak));\nvoid maybe(void) { optional(); }\n"
            + f'const char text[] = "{text}";\n'
        )
        flags = [f"-Wl,-soname,{name},-rpath,{rpath},--no-as-needed", *needs]
        if version:
            (folder / "map").write_text(f"{version} {{ global: *; }};")
            flags.append("-Wl,--version-script=map")
        run(
            *["gcc", "-shared", "-fPIC", "-nostdlib", "-fno-builtin", "a.c", "-o"],
            name,
            *flags,
            cwd=folder,
        )
        return folder / name

    return compile


def recipe(**build):
    return {"recipe/meta.yaml": json.dumps({"build": build})}


def test_a_sound_channel_passes(lab, forge, library, faults):
    libc = library("libc.so.6", "memcpy", version="GLIBC_2.14")
    base = library("libbase.so.1", "base", version="BASE_1")
    core = library("libcore.so", "core", "base memcpy cos", [base, libc])
    make_package(
        forge, "base", {"lib/libbase.so.1": Link("libbase.so.1.2"), "lib/libbase.so.1.2": base}
    )
    make_package(
        forge,
        "python",
        {"bin/python": Link("python3.11"), "bin/python3.11": library("python", "PyList_New")},
        version="3.11.0",
    )
    make_package(
        lab,
        "core",
        {"lib/libcore.so": core, "include/core/a.h": ""},
        depends=["base", "__glibc >=2.17"],
    )
    make_package(
        lab,
        "tool",
        {
            f"{SITE}/tool/_wrap.so": library("_wrap.so", "", "core base PyList_New", [core]),
            f"{SITE}/tool/libcore.so": Link("../../../libcore.so"),
            f"{SITE}/tool/include": Link("../../../../include/core"),
            "bin/tool": f"#!{PLACEHOLDER}/bin/python\n",
            "share/notes": "/home/up/.cache/bazel/x, /home/conda/bld/gcc_1700000000000/work/crt.c,"
            " https://user:password@example.org, https://example.org/t/a-topic-of-a-forum-there/1",
        },
        placeholder=PLACEHOLDER,
        depends=["core", "python"],
    )
    make_package(lab, "chooser", depends=["tool"])
    before = snapshot(lab)
    assert faults() == []
    assert snapshot(lab) == before


def test_the_index_that_build_writes_passes(lab, faults):
    make_package(lab, "a", {"a": "1"})
    make_package(lab, "b", {"b": "1"}, depends=["a 1.0"], track_features="x y")
    (lab / "linux-64/repodata.json").unlink()
    Channel(lab).repair_index()
    assert faults() == []


@pytest.mark.parametrize(
    ("plant", "expected"),
    [
        (Path.unlink, "is in the index, and is missing"),
        (lambda f: f.write_bytes(f.read_bytes() + b"x"), "has another size or SHA-256"),
        (lambda f: f.write_bytes(f.read_bytes()[:5000]), "is damaged"),
        (lambda f: f.write_bytes(f.read_bytes().replace(b"one", b"two")), "is damaged"),
        (lambda f: shutil.copy(f, f.with_name("b-1-0.conda")), "b-1-0.conda is not in the index"),
        (lambda f: f.with_name("repodata.json").write_text('{"pack'), "repodata.json is damaged"),
        (lambda f: (f.parents[1] / "noarch/repodata.json").unlink(), "repodata.json is missing"),
        (
            lambda f: edit_index(f.parents[1], "linux-64", {f.name: {"depends": ["__unix"]}}),
            "differ on its depends",
        ),
    ],
)
def test_an_index_that_disagrees(lab, faults, plant, expected):
    plant(make_package(lab, "a", {"a": "one"}))
    found = faults()
    assert any(expected in fault for fault in found)
    assert all(fault.startswith("index: ") for fault in found)


def test_a_package_that_disagrees_with_its_own_list(lab, faults):
    make_package(lab, "a", {"x": ""}, info={"paths.json": '{"paths": [{"_path": "y"}]}'})
    make_package(lab, "b", {"../outside": ""})
    assert faults() == [
        "index: info/paths.json and the package differ on x, y",
        "index: linux-64/b-1.0-0.conda is damaged: ../outside would land outside the environment",
    ]


def test_a_wheel_that_changed(lab, faults, tmp_path):
    (tmp_path / "a.whl").write_text("one")
    Channel(lab).add_wheels("a-1.0-0", [tmp_path / "a.whl"])
    assert faults() == []
    (lab / "wheels/a-1.0-0/a.whl").write_text("two")
    assert faults() == ["index: wheels/a-1.0-0/a.whl does not agree with wheels/SHA256SUMS"]


def test_a_dependency_that_no_channel_has(lab, faults):
    make_package(lab, "a", {"a": ""}, depends=["nowhere"])
    (fault,) = faults()
    assert fault.startswith("depends: cannot be installed")
    assert "nowhere" in fault


def test_a_library_of_the_system_or_of_an_undeclared_package(lab, library, faults):
    zlib = library("libz.so.1", "inflate")
    make_package(lab, "zlib", {"lib/libz.so.1": zlib})
    make_package(lab, "a", {"lib/liba.so": library("liba.so", "", "inflate", [zlib])})
    make_package(lab, "b", {"b/libb.so": library("libb.so", needs=[zlib])}, depends=["zlib"])
    make_package(lab, "c", {"lib/libc.so": zlib.read_bytes()[:2000]})
    assert faults() == [
        "library: lib/liba.so needs libz.so.1",
        "library: b/libb.so needs libz.so.1, and its run path does not lead to lib/libz.so.1",
        "library: lib/libc.so is damaged: it is cut off",
    ]


def test_the_check_that_build_runs(lab, library, tmp_path):
    zlib, staging = library("libz.so.1"), tmp_path / "staging"
    make_package(lab, "zlib", {"lib/libz.so.1": zlib})
    (tmp_path / "link").symlink_to(lab)

    def check(*depends):
        files = {"lib/a.so": library("a.so", needs=[zlib])}
        file = make_package(staging, "a", files, depends=depends)
        check_libraries(
            Package("a", "1.0", "0"), file, [staging, tmp_path / "link"], tmp_path / "x"
        )

    check("zlib")
    with pytest.raises(Failed, match=r"\(1 in all\):\n  lib/a.so needs libz.so.1$"):
        check()
    assert not (package_cache() / "zlib-1.0-0").exists()


def test_the_older_format_with_a_hard_link(lab, faults):
    index = {"name": "a", "version": "1", "build": "0", "build_number": 0, "subdir": "linux-64"}
    paths = [{"_path": name, "path_type": "hardlink", "size_in_bytes": len(KEY)} for name in "xy"]
    folder = lab.with_name("unpacked")
    (folder / "info").mkdir(parents=True)
    (folder / "info/index.json").write_text(json.dumps(index))
    (folder / "info/paths.json").write_text(json.dumps({"paths": paths, "paths_version": 1}))
    (folder / "x").write_text(KEY)
    (folder / "y").hardlink_to(folder / "x")
    with tarfile.open(lab / "linux-64/a-1-0.tar.bz2", "w:bz2") as archive:
        for name in ("info", "x", "y"):
            archive.add(folder / name, name)
    Channel(lab).repair_index()
    assert faults() == ["secret: x holds a private key", "secret: y holds a private key"]


def test_a_symbol_or_a_version_that_is_gone(lab, library, faults):
    newer = library("libbase.so", "old new", version="BASE_2")
    make_package(lab, "base", {"lib/libbase.so": library("libbase.so", "old", version="BASE_1")})
    user = library("liba.so", "", "old new PyList_New", [newer])
    make_package(lab, "a", {"lib/liba.so": user}, depends=["base"])
    assert faults() == [
        "symbol: lib/liba.so needs BASE_2, which libbase.so lacks",
        "symbol: lib/liba.so needs symbols that nothing defines: PyList_New, new",
    ]


def test_a_symbol_counts_only_if_its_library_is_loaded(lab, library, faults):
    host, plugin = library("libhost.so", "host"), library("libplugin.so", calls="host")
    files = {"lib/libhost.so": host, "lib/libplugin.so": plugin}
    make_package(lab, "a", files)
    assert faults() == ["symbol: lib/libplugin.so needs symbols that nothing defines: host"]
    make_package(lab, "a", files | {"lib/shim.so": library("shim.so", needs=[host, plugin])})
    assert faults() == []


def test_an_extension_is_checked_against_each_tensorflow_that_it_admits(lab, library, faults):
    whole = library("libtf.so", "TF_Run")
    make_package(lab, "libtensorflow", {"lib/libtf.so": whole}, build="avx2", build_number=1)
    make_package(lab, "libtensorflow", {"lib/libtf.so": library("libtf.so")}, build="cpu")
    op = library("op.so", "", "TF_Run", [whole])
    make_package(lab, "text", {"lib/op.so": op}, depends=["libtensorflow"])
    assert faults() == [
        "symbol: lib/op.so needs symbols that nothing defines: TF_Run"
        " (beside libtensorflow-1.0-cpu)"
    ]


def test_a_gpu_build_takes_only_what_its_recipe_names_from_the_system(lab, library, faults):
    hip = library("libamdhip64.so.6", "hipMalloc")
    info = recipe(missing_dso_whitelist=["*/libamd*"], script_env=["ROCM_ROOT=/opt/rocm%206"])

    def build(calls, rpath):
        files = {"lib/gpu.so": library("gpu.so", "", calls, [hip], rpath)}
        make_package(lab, "gpu", files, info=info, depends=["__cuda >=12"])
        return faults()

    assert build("hipMalloc", "$ORIGIN:/opt/rocm 6/lib") == []
    assert build("hipMalloc _ZN4absl4goneEv", "/opt/rocm 6/lib:/usr/lib") == [
        "rpath: lib/gpu.so looks outside the environment, in /usr/lib",
        "symbol: lib/gpu.so needs symbols that nothing defines: _ZN4absl4goneEv",
    ]


@pytest.mark.parametrize("rpath", ["/usr/lib", "$ORIGIN/../..", "${ORIGIN}/../../lib", "lib"])
def test_a_run_path_that_leaves(lab, library, faults, rpath):
    make_package(lab, "a", {"lib/a.so": library("a.so", rpath=f"$ORIGIN/..:{rpath}")})
    assert faults() == [f"rpath: lib/a.so looks outside the environment, in {rpath}"]


@pytest.mark.parametrize("target", ["gone", "/etc/passwd", "../../x", "link"])
def test_a_link_that_leads_nowhere(lab, faults, target):
    make_package(lab, "a", {"lib/link": Link(target)})
    assert faults() == [f"symlink: lib/link leads to {target}, which is not in the environment"]


@pytest.mark.parametrize(
    ("depends", "declared"),
    [
        (["__glibc >=2.5"], "2.5"),
        ([], "none"),
        (["__glibc >=2.17,<3.0.a0", "__glibc >=2.28"], None),
    ],
)
def test_a_newer_glibc_than_the_one_declared(lab, library, faults, depends, declared):
    libc = library("libc.so.6", "fcntl64", version="GLIBC_2.28")
    make_package(lab, "a", {"a.so": library("a.so", "", "fcntl64", [libc])}, depends=depends)
    fault = f"glibc: a.so needs glibc 2.28, and the package declares {declared}"
    assert faults() == ([fault] if declared else [])


def test_two_owners_of_one_file(lab, faults):
    make_package(lab, "a", {f"{SITE}/x.py": "a"})
    make_package(lab, "a", {f"{SITE}/x.py": "a"}, version="2.0", constrains=["b <0a0"])
    make_package(lab, "b", {"site-packages/x.py": "b"}, noarch="generic")
    assert faults() == ["overlap: shares files with b-1.0-0: site-packages/x.py"]
    assert faults("b") == ["overlap: shares files with a-1.0-0: site-packages/x.py"]


def test_a_script_that_a_dependency_owns(lab, forge, faults):
    link = {"noarch": {"type": "python", "entry_points": ["board = b:main"]}}
    info = {"link.json": json.dumps(link | {"package_metadata_version": 1})}
    make_package(forge, "board", info=info)
    make_package(lab, "a", {"bin/board": ""}, depends=["board"])
    assert faults() == ["overlap: shares files with board-1.0-0: bin/board"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("direct_url.json", f'{{"url": "file://{WORK}/work/tool.whl"}}'),
        ("bin/unmarked", f"#!{PLACEHOLDER}/bin/python"),
        ("debug", "\0/home/ci/.cache/tensorsmith/bazel/x.cc\0"),
        ("info/about.json", '{\n  "channels": [\n    "file:///home/ci/channel"\n]}'),
        ("info/recipe/meta.yaml", "# /home/ci/recipes/tool, last modified\n"),
        ("info/recipe/meta.yaml", "build:\n  script_env:\n    - OWN_INPUT=/home/ci/a.whl\n"),
        ("info/recipe/conda_build_config.yaml", "source_dir: /home/ci/fork\n"),
    ],
)
def test_a_path_of_the_build_machine(lab, faults, path, text):
    if path.startswith("info/"):
        make_package(lab, "tool", info={path.removeprefix("info/"): text})
    else:
        make_package(lab, "tool", {path: text})
    (fault,) = faults()
    assert fault.startswith(f"path: {path} holds the build machine's path /home/ci/")


def test_a_path_in_a_binary_or_between_two_pieces_of_a_file(lab, library, faults):
    files = {
        "a.so": library("a.so", text=f"{WORK}/work/a.c"),
        "large": bytes(leaks.CHUNK - 16) + f"{WORK}/work".encode(),
    }
    make_package(lab, "tool", files)
    assert faults() == [
        f"path: a.so holds the build machine's path {WORK}/work/a.c",
        f"path: large holds the build machine's path {WORK}/work",
    ]


@pytest.mark.parametrize(
    ("secret", "what"),
    [
        (KEY, "a private key"),
        (json.dumps(KEY), "a private key"),
        ("AKIA" + "Q7" * 8, "an AWS access key"),
        ("ghp_" + "a1" * 18, "a GitHub token"),
        ("--remote_header=Authorization=Bearer " + "a1" * 18, "an authorization header"),
        ("https://ci:" + "hunter22@example.org/simple", "a URL with a password or a token"),
        ("only this machine knows it", "the value of $MIRROR_TOKEN"),
    ],
)
def test_a_secret_is_named_and_not_shown(lab, faults, monkeypatch, secret, what):
    monkeypatch.setenv("MIRROR_TOKEN", "only this machine knows it")
    make_package(lab, "a", {"etc/a": secret}, info={"recipe/build.sh": secret})
    assert faults() == [
        f"secret: {path} holds {what}" for path in ("etc/a", "info/recipe/build.sh")
    ]


def test_a_test_key_of_upstreams_wheel_is_not_our_leak(lab, faults):
    digest = base64.urlsafe_b64encode(hashlib.sha256(KEY.encode()).digest()).decode().rstrip("=")
    files = {"a.dist-info/RECORD": f"test.pem,sha256={digest},1", "test.pem": KEY, "ours": KEY * 2}
    make_package(lab, "a", files, build="cpu_wheel_0")
    make_package(lab, "a", files, build="cpu_wheel_own_0")
    assert faults("*_wheel_0") == ["secret: ours holds a private key"]
    assert len(faults("*_own_0")) == 2


def test_the_command(lab, tmp_path):
    marker = tmp_path / "ran"
    make_package(lab, "a", {"bin/.a-post-link.sh": f"touch {marker}"})
    make_package(lab, "z", {"[bold]\n": KEY})
    assert tensorsmith("audit", lab, "--package", "A").stdout == "No faults in 1 package.\n"
    result = tensorsmith("audit", lab, status=1)
    assert result.stdout == "z-1.0-0\n  secret: [bold]\\n holds a private key\n"
    assert "error: the audit found 1 fault\nsecret: Revoke it" in result.stderr
    report = json.loads(tensorsmith("audit", lab, "--json", status=1).stdout)
    assert report["packages"] == ["a-1.0-0", "z-1.0-0"]
    assert list(report["findings"][0]) == ["package", "check", "path", "detail", "remedy"]
    assert "matches 'b'" in tensorsmith("audit", lab, "--package", "b", status=2).stderr
    assert "there is no channel in" in tensorsmith("audit", cwd=tmp_path, status=2).stderr
    assert not marker.exists()


def test_a_dependencys_link_script_is_not_run(lab, forge, faults, tmp_path):
    make_package(forge, "b", {"bin/.b-post-link.sh": f"touch {tmp_path}/ran"})
    make_package(lab, "a", {"a": ""}, depends=["b"])
    assert faults() == []
    assert not (tmp_path / "ran").exists()


def test_our_own_channel_passes(channel):
    only = ["--package", "*-2.20.*", "--package", "*zentf"]
    report = json.loads(tensorsmith("audit", channel, "--json", *only).stdout)
    assert report["findings"] == []
    assert len(report["packages"]) >= 9


@pytest.mark.slow
def test_pips_tensorflow_text_cannot_load_on_conda_forges_tensorflow(tmp_path):
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    run(*pip, "--python-version=3.11", "tensorflow-text==2.19.0", "--dest", tmp_path)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        files = {f"{SITE}/{n}": wheel.read(n) for n in wheel.namelist() if not n.endswith("/")}
    depends = ["python 3.11.*", "tensorflow-base 2.19.* cpu*", "__glibc >=2.17"]
    make_package(tmp_path / "lab", "tensorflow-text", files, depends=depends)
    report = json.loads(tensorsmith("audit", tmp_path / "lab", "--json", status=1).stdout)
    details = [f["detail"] for f in report["findings"] if f["check"] == "symbol"]
    assert any("4absl" in text and "(beside tensorflow-base-2.19" in text for text in details)
