"""Writes the bazelrc for a flavor, and the repositories that it names."""

from __future__ import annotations

import argparse
import hashlib
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import bazel_gpu
import bazel_resources
import bazel_toolchain

COMPILER_PACKAGES = r"clang|lld|g(cc|xx)|binutils|sysroot|libstdcxx-devel|cuda|cudnn|nccl|tensorrt"


def startup_flags(options: argparse.Namespace, server_memory: int) -> Iterator[str]:
    # conda's Bazel unpacks helpers that find their libraries only from here.
    yield f"--output_user_root={options.build_prefix}/share/bazel"
    yield f"--output_base={options.state}/output"
    yield f"--host_jvm_args=-Xmx{server_memory >> 20}m"


def toolchain_flags(options: argparse.Namespace) -> Iterator[str]:
    if options.own_toolchain:
        # The compilers are then no inputs of the actions, and a cache must still tell them apart.
        yield f"--action_env=CONDA_COMPILERS={compilers_digest(options)}"
        yield f"--host_action_env=CONDA_COMPILERS={compilers_digest(options)}"
    else:
        yield "--extra_toolchains=@conda//:toolchain"
        yield "--crosstool_top=@conda//:suite"
        yield "--host_crosstool_top=@conda//:suite"
        # Bazel would also go looking for the system's compiler, and fail where there is none.
        yield "--repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1"
    # Tools run from bazel-out, where conda's libstdc++ is not on their run path.
    if options.upstream:
        # These builds also load the libraries that they make, into Python, which must have one.
        yield f"--linkopt=-Wl,-rpath,{options.build_prefix}/lib"
        yield f"--host_linkopt=-Wl,-rpath,{options.build_prefix}/lib"
    else:
        yield "--host_linkopt=-static-libstdc++"


def compilers_digest(options: argparse.Namespace) -> str:
    records = (
        p
        for prefix in (options.build_prefix, options.host_prefix)
        for p in prefix.glob("conda-meta/*")
    )
    names = sorted(path.name for path in records if re.match(COMPILER_PACKAGES, path.name))
    return hashlib.sha256(" ".join(names).encode()).hexdigest()[:16]


def build_flags(options: argparse.Namespace, jobs: int, gpu: bazel_gpu.Gpu) -> Iterator[str]:
    yield from toolchain_flags(options)
    yield "--compilation_mode=opt"
    # Only for what is packaged: tools that run in the build must run on any CPU.
    yield f"--copt=-march={options.march}"
    # Each source is compiled once, whether it goes into a library or a program.
    yield "--force_pic"
    # PATH holds the build folder, and would make each action's key unique to this build.
    yield "--incompatible_strict_action_env"
    # A failed or interrupted build goes on from these.
    yield f"--disk_cache={options.cache}/actions"
    yield f"--repository_cache={options.cache}/downloads"
    yield f"--jobs={jobs}"
    # Holds local work to that even where a remote executor raises --jobs.
    is_bazel_6 = any(options.build_prefix.glob("conda-meta/bazel-6.*.json"))
    yield f"--local_cpu_resources={jobs}" if is_bazel_6 else f"--local_resources=cpu={jobs}"
    # An upstream .bazelrc may turn this on, and it would print a remote server's credentials.
    yield "--noannounce_rc"
    # The output goes to a log.
    yield from ("--color=no", "--curses=no", "--show_progress_rate_limit=15")
    for name, value in gpu.variables.items():
        yield f"--repo_env={name}={value}"
    if options.offline:
        yield from ("--noenable_bzlmod", "--experimental_repository_disable_download")


def make_repositories(options: argparse.Namespace, folder: Path) -> bazel_gpu.Gpu:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if options.own_toolchain:
        return bazel_gpu.Gpu(variables=bazel_gpu.variables(options.device, options.gpu_archs))
    conda = folder / "conda"
    # Upstream's projects bring their own copies of libraries, and must not find conda's.
    libraries = options.build_prefix if options.upstream else options.host_prefix
    bazel_toolchain.make_repository(conda, options.build_prefix, libraries, options.device)
    gpu = bazel_gpu.prepare(options.device, options.gpu_archs, conda)
    (conda / "flavor.bzl").write_text(
        f"GPU_COPTS = {gpu.copts}\nGPU_INCLUDES = {gpu.includes}\nGPU_LIBRARIES = {gpu.libraries}\n"
    )
    if options.tensorflow:
        build_file = Path(__file__).with_name("tensorflow.BUILD").read_text()
        write_repository(folder / "tensorflow", {"BUILD": build_file})
        for name in ("include", "libtensorflow_framework.so.2"):
            (folder / "tensorflow" / name).symlink_to(options.tensorflow.resolve() / name)
    if options.offline:
        # Bazel's built-in workspace would download these, though C++ needs nothing from them.
        for name, files in STAND_INS.items():
            write_repository(folder / name, files)
    return gpu


def native_rules(*rules: str) -> str:
    return "".join(f"def {rule}(**fields):\n    native.{rule}(**fields)\n" for rule in rules)


def empty_macros(*names: str) -> str:
    return "".join(f"def {name}(**_):\n    pass\n" for name in names)


STAND_INS = {
    "rules_cc": {
        "cc/BUILD": "",
        "cc/defs.bzl": native_rules(
            "cc_binary", "cc_library", "cc_toolchain", "cc_toolchain_suite"
        ),
    },
    "rules_java": {  # for Bazel 6
        "java/BUILD": "",
        "java/defs.bzl": native_rules("java_import", "java_runtime"),
    },
    "rules_java_builtin": {  # for Bazel 7
        "toolchains/BUILD": "",
        "toolchains/jdk_build_file.bzl": 'JDK_BUILD_TEMPLATE = ""\n',
        "toolchains/local_java_repository.bzl": empty_macros("local_java_repository"),
        "java/BUILD": "",
        "java/repositories.bzl": empty_macros("rules_java_dependencies", "rules_java_toolchains"),
    },
}


def write_repository(folder: Path, files: dict[str, str]) -> None:
    for name, text in {"WORKSPACE": "", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--state", "--cache", "--build-prefix", "--host-prefix"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--march", required=True)
    parser.add_argument("--device", required=True, choices=bazel_toolchain.GPU_PACKAGES)
    parser.add_argument("--gpu-archs", default="")
    recipe = parser.add_argument_group("for a recipe to choose")
    recipe.add_argument("--gib-per-job", type=float, default=3, help="the memory of one compiler")
    recipe.add_argument(
        "--offline", action="store_true", help="for a workspace that fetches nothing"
    )
    recipe.add_argument("--upstream", action="store_true", help="for upstream's own workspace")
    recipe.add_argument(
        "--own-toolchain", action="store_true", help="for a workspace that must use its own"
    )
    recipe.add_argument(
        "--first", default="", help="flags that ours then override, such as configs"
    )
    recipe.add_argument("--tensorflow", type=Path, help="a wheel's folder, to be @tensorflow")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    resources = bazel_resources.detect()
    jobs = resources.jobs(options.gib_per_job)
    print(f"{jobs} jobs, for {resources.cores} cores and {resources.memory / 2**30:.1f} GiB")
    repositories = options.state / "repositories"
    gpu = make_repositories(options, repositories)
    overrides = [f"--override_repository={r.name}={r}" for r in sorted(repositories.iterdir())]
    flags = {
        "startup": startup_flags(options, resources.server_memory),
        "build": [*options.first.split(), *overrides, *build_flags(options, jobs, gpu)],
    }
    lines = (f"{command} {shlex.quote(flag)}\n" for command in flags for flag in flags[command])
    (options.state / "bazelrc").write_text("".join(lines))


if __name__ == "__main__":
    main()
