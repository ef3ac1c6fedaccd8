"""The shared library, with the real Bazel, conda's compilers and a real remote server."""

import base64
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from bazel_support import PARTS, Script, actions, bazel_tools, hip_from_debian, make_workspace
from support import ROOT, copy_project, free_port, run, snapshot, tensorsmith

SITE = "lib/python3.11/site-packages"
USE_CLAMP = """
import tensorflow as tf
clamp = tf.load_op_library("./libclamp_op.so").clamp
print(clamp([-3.0, 0.5, 2.0], limit=1.5).numpy().tolist())
try:
    clamp([1.0], limit=-2)
except tf.errors.InvalidArgumentError as error:
    print("negative limit: -2" in error.message)
"""


@pytest.fixture(scope="module")
def tools(make_environment):
    return make_environment(*bazel_tools())


@pytest.fixture(scope="module")
def host(make_environment):
    return make_environment("zlib", "libstdcxx", "libgcc")


@pytest.fixture
def recording_cache():
    """An empty HTTP cache, which notes the credentials that it is sent."""
    seen = set()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            seen.add((self.headers["Authorization"], self.headers["x-api-key"]))
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(404 if self.command == "GET" else 200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_PUT = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, seen
        server.shutdown()


def use_remote(script, flag):
    bazelrc = script.workspace.with_name("remote.bazelrc")
    bazelrc.write_text(f"build {flag}\n")
    script.variables["TENSORSMITH_BAZELRC"] = bazelrc


def servers_of(script):
    processes = psutil.process_iter(["cmdline"])
    return [p for p in processes if f"--output_base={script.cache}" in str(p.info["cmdline"])]


def check_parts(script):
    """Installed in the environment, the program runs on its libraries alone."""
    host = script.variables["PREFIX"]
    (host / "bin").mkdir(exist_ok=True)
    program = shutil.copy(script.workspace / "parts", host / "bin")
    assert run(program).stdout == f"{sum(range(PARTS + 1))} 352441c2\n"
    libraries = run("ldd", program).stdout
    assert all(re.search(rf"{name}\S* => {host}/", libraries) for name in ("libz", "libstdc"))


def test_a_second_clean_build_elsewhere_comes_from_the_remote_cache(
    tmp_path, tools, host, make_environment, remote_server
):
    first = Script(tmp_path / "first", tools, host)
    other_tools = make_environment(*bazel_tools())
    second = Script(
        tmp_path / "second", other_tools, make_environment("zlib", "libstdcxx", "libgcc")
    )
    for script in (first, second):
        use_remote(script, f"--remote_cache=grpc://{remote_server}")
    assert "remote cache hit" not in actions(first.build("parts"))
    assert actions(second.build("parts")) == {"remote cache hit": PARTS + 2}
    check_parts(second)

    comment = run(
        tools / "bin/x86_64-conda-linux-gnu-readelf", "-p.comment", second.workspace / "parts"
    )
    assert "clang version 18" in comment.stdout
    assert "LLD 18" in comment.stdout
    assert not re.search("Debian|Ubuntu|Red Hat 1", comment.stdout)
    assert not servers_of(first) + servers_of(second)
    assert not list(second.cache.glob("bazel/builds/*/"))


@pytest.mark.slow
def test_a_build_runs_by_remote_execution(tmp_path, tools, host, remote_server):
    script = Script(tmp_path, tools, host, MARCH="x86-64-v2")  # which no other test has cached
    for number in range(3, PARTS + 1):
        (script.workspace / f"part_{number}.cc").unlink()
    use_remote(script, f"--remote_executor=grpc://{remote_server}")
    assert actions(script.build("parts")) == {"remote": 4}
    assert b"clang version 18" in (script.workspace / "parts").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["cache", "executor"])
def test_a_server_that_is_down_gives_a_warning_and_a_local_build(tmp_path, tools, host, kind):
    script = Script(tmp_path, tools, host)
    use_remote(script, f"--remote_{kind}=grpc://127.0.0.1:{free_port()}")
    assert "\nwarning: the remote server cannot be used" in script.build("parts")
    check_parts(script)


@pytest.mark.slow
def test_a_killed_build_compiles_only_what_was_left(tmp_path, tools, host):
    script = Script(tmp_path, tools, host)
    # The compiler waits on this header for as long as nobody writes to it.
    gate = tmp_path / "gate"
    os.mkfifo(gate)
    (script.workspace / "part_9.cc").write_text(f'asm(".include \\"{gate}\\"");\n')
    env = os.environ | {name: str(value) for name, value in script.variables.items()}
    with subprocess.Popen(
        script.command("parts"), cwd=script.workspace, env=env, start_new_session=True
    ) as build:
        deadline = time.monotonic() + 300
        while len(list(script.cache.glob("bazel/actions/ac/*/*"))) < PARTS // 2:
            assert build.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        os.killpg(build.pid, signal.SIGKILL)
    assert not psutil.wait_procs(servers_of(script), timeout=120)[1]
    done = len(list(script.cache.glob("bazel/actions/ac/*/*")))

    # As conda-build would, start again in a new folder.
    shutil.rmtree(script.workspace)
    script.workspace = make_workspace(tmp_path / "again")
    ways = actions(script.build("parts"))
    compiled = sum(count for way, count in ways.items() if "cache" not in way)
    assert 0 < compiled <= PARTS + 2 - done
    check_parts(script)


def test_a_failed_build_shuts_its_server_down_and_keeps_no_secret(tmp_path, tools, host):
    script = Script(tmp_path, tools, host)
    (script.workspace / "parts.cc").write_text("#error on purpose\n")
    use_remote(script, "--remote_header=x-api-key=s3cret-t0ken")
    assert "parts.cc:1:2: error" in script.build("parts", status=1)
    (state,) = script.cache.glob("bazel/builds/*/")
    assert run("grep", "-rl", "s3cret-t0ken", state / "output", status=1).stdout == ""
    assert not servers_of(script)


@pytest.mark.slow
def test_a_custom_op_builds_loads_and_computes(tmp_path, tools, default_environment):
    script = Script(tmp_path, tools, default_environment)
    script.build("libclamp_op.so", f"--tensorflow {default_environment}/{SITE}/tensorflow")
    result = run(default_environment / "bin/python", "-c", USE_CLAMP, cwd=script.workspace)
    assert result.stdout == "[-1.5, 0.5, 1.5]\nTrue\n"


@pytest.mark.slow
def test_a_cuda_kernel_has_the_requested_targets(tmp_path, host, make_environment):
    cuda = ["cuda-nvcc-tools", "cuda-nvvm-tools", "cuda-crt-dev_linux-64", "cuda-cudart-dev"]
    extra = ["libcurand-dev", "cuda-cuobjdump", "cuda-version 12.9.*"]
    tools = make_environment(*bazel_tools(), *cuda, *extra)
    script = Script(tmp_path, tools, host, DEVICE="cuda", GPU_ARCHS="sm_61,sm_80,compute_90")
    script.build("libscale.so")
    listing = run(tools / "bin/cuobjdump", "-lelf", "-lptx", script.workspace / "libscale.so")
    assert re.findall(r"sm_\d+\.\w+", listing.stdout) == [
        *("sm_61.cubin", "sm_80.cubin", "sm_90.cubin", "sm_90.ptx")
    ]


@pytest.mark.slow
def test_a_hip_kernel_has_the_requested_targets(tmp_path, host, make_environment):
    # A small ROCm: Debian's HIP headers, with conda-forge's clang and device libraries.
    rocm = hip_from_debian(tmp_path / "rocm")
    before = snapshot(rocm)
    tools = make_environment(*bazel_tools(clang=19), "clang-tools 19.*", "rocm-device-libs")
    script = Script(
        tmp_path, tools, host, DEVICE="rocm", GPU_ARCHS="gfx90a,gfx1030", ROCM_PATH=rocm
    )
    script.build("libscale.so")
    binary = (script.workspace / "libscale.so").read_bytes()
    assert set(re.findall(rb"amdgcn-amd-amdhsa--(gfx\w+)", binary)) == {b"gfx90a", b"gfx1030"}
    assert snapshot(rocm) == before


@pytest.mark.slow
def test_bazel_6_builds_too(tmp_path, host, make_environment):
    script = Script(tmp_path, make_environment(*bazel_tools(bazel="6.6")), host)
    script.build("parts")
    check_parts(script)


def test_missing_requirements_are_named_before_bazel_starts(tmp_path, tools, host):
    output = Script(tmp_path, tools, host, DEVICE="cuda").build("libscale.so", status=1)
    assert "build requirements lack cuda-nvcc-tools" in output
    assert "Traceback" not in output


@pytest.mark.slow
def test_credentials_reach_the_server_but_no_log_or_package(tmp_path, recording_cache):
    recipe = copy_project(tmp_path) / "recipes/parts"
    shutil.copytree(ROOT / "tests/integration/parts", recipe)
    make_workspace(recipe / "workspace")
    # As TensorFlow's does. The new number keeps these actions out of the disk cache.
    (recipe / "workspace/.bazelrc").write_text(
        f"common --announce_rc\nbuild --copt=-DRUN={time.time_ns()}\n"
    )
    port, headers = recording_cache
    result = tensorsmith(
        *("build", "parts", "--remote-cache", f"http://smith:pass%20w0rd@127.0.0.1:{port}"),
        cwd=tmp_path,
        env={"TENSORSMITH_REMOTE_HEADERS": "x-api-key=t0ken'n\"quotes"},
    )
    basic = base64.b64encode(b"smith:pass w0rd").decode()
    assert headers == {(f"Basic {basic}", "t0ken'n\"quotes")}

    (package,) = tmp_path.glob("channel/linux-64/*.conda")
    tensorsmith("run", "cph", "extract", package, "--dest", tmp_path / "unpacked")
    shutil.copy(re.search(r"\(log: (.*)\)", result.stderr)[1], tmp_path / "log")
    written = [result.stdout.encode(), result.stderr.encode(), *snapshot(tmp_path).values()]
    assert (tmp_path / "unpacked/bin/parts").exists()
    for secret in ("w0rd", basic, "t0ken"):
        assert not any(secret.encode() in data for data in written)
