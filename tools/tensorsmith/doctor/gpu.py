"""The machine's cards and NVIDIA's driver, against the kind of build and its targets."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensorsmith.checks import Check, Status
from tensorsmith.doctor.environment import dotted, line_of
from tensorsmith.doctor.patient import Patient
from tensorsmith.doctor.remedies import command
from tensorsmith.doctor.running import explained
from tensorsmith.project import shipped_matrix

VISIBLE = "CUDA_VISIBLE_DEVICES"
INSTALL_DRIVER = "Install NVIDIA's driver with the system's package manager, and restart."
PASS_THROUGH = "Start the container with `--gpus all` or `--nv`, or install the driver's libcuda."
STUB, NO_DEVICE, MISMATCH = 34, 100, 803  # what cuInit may return


class Card(NamedTuple):
    name: str
    capability: tuple[int, int]


def nvidia_cards(patient: Patient) -> list[Card]:
    listed = (patient.step("driver").value or {}).get("cards") or re.findall(
        r"(?m)^(.+), *(\d+)\.(\d+)\s*$", patient.step("nvidia-smi").value or ""
    )
    return [
        Card(name, (int(major), int(minor)))
        for name, major, minor in dict.fromkeys(map(tuple, listed))
    ]


def has_nvidia_card(patient: Patient) -> bool:
    return bool(nvidia_cards(patient)) or patient.machine.has_nvidia_card


def check_gpu(patient: Patient) -> Iterator[Check]:
    device, has_nvidia = patient.environment.device, has_nvidia_card(patient)
    if not patient.environment.build_info:
        return
    if has_nvidia and device != "rocm":
        yield _check_driver(patient)
    if device == "cpu":
        yield _check_cpu_build(patient)
        return
    if device == "cuda":
        targets = patient.environment.build_info.get("cuda_compute_capabilities") or ()
        yield from (check_card(card, targets) for card in nvidia_cards(patient) if targets)
    step = patient.step("gpu")
    has_card = has_nvidia if device == "cuda" else bool(patient.machine.amd_cards)
    if step.failure:
        detail, remedy = explained(patient, step)
        yield Check("gpu", "error", f"an op fails on the GPU: {detail}", remedy)
    elif step.value:
        yield Check("gpu", "ok", f"TensorFlow sees {step.value}, and ops are right on the first")
    elif not has_card:
        yield Check("gpu", "ok", f"there is no GPU for this {device} build")
    elif patient.passed("gpu"):
        said = re.findall(r"(?m)\] (.*(?:Ignoring visible|dlopen|cuInit|hipInit).*)", step.log)
        detail = ": ".join(["TensorFlow does not use this machine's GPU", *said[:1]])
        yield Check("gpu", "warning", detail, "Mend the driver, the libraries or the target first.")


def _check_cpu_build(patient: Patient) -> Check:
    if has_nvidia_card(patient):
        names = ", ".join(card.name for card in nvidia_cards(patient)) or "an NVIDIA GPU"
        detail = f"this is a CPU build, but the machine has {names}"
        if patient.environment.flavor:
            detail += ". If the channel has no CUDA build, make one first with `--flavor cuda`"
        return Check("gpu", "warning", detail, patient.mend.gpu_build())
    # The graphics inside many AMD processors are listed too, and ROCm does not serve them.
    cards = patient.machine.amd_cards
    if served := [c for c in cards if c in shipped_matrix().flavors["rocm"].gpu_archs]:
        detail = f"this is a CPU build, but the machine has an AMD GPU, {served[0]}"
        if patient.environment.flavor:
            return Check("gpu", "warning", detail, patient.mend.gpu_build("tensorflow-rocm"))
        remedy = command("tensorsmith", "build", "tensorflow", "--flavor", "rocm")
        return Check("gpu", "warning", detail, remedy)
    return Check("gpu", "ok", "this is a CPU build, and the machine has no GPU")


def _check_driver(patient: Patient) -> Check:
    step, is_used = patient.step("driver"), patient.environment.device == "cuda"
    status: Status = "error" if is_used else "warning"
    if step.failure:
        if "libcuda.so.1" not in step.failure:
            detail = f"NVIDIA's driver does not answer: {step.failure}"
            return Check("driver", status, detail, "Restart the machine, and try nvidia-smi.")
        has_module = patient.machine.has_nvidia_module or nvidia_cards(patient)
        detail = "the machine has an NVIDIA GPU, but no driver's libcuda.so.1"
        return Check("driver", status, detail, PASS_THROUGH if has_module else INSTALL_DRIVER)
    code, version = step.value["status"], divmod(step.value["version"] // 10, 100)
    if code == NO_DEVICE and VISIBLE in patient.variables:
        detail = f"{VISIBLE}={patient.variables[VISIBLE]} hides every GPU"
        return Check("driver", "warning", detail, f"unset {VISIBLE}")
    if code:
        cause, remedy = {
            STUB: ("libcuda is the toolkit's stub", "Take `stubs` out of LD_LIBRARY_PATH."),
            NO_DEVICE: ("it sees no GPU", PASS_THROUGH),
            MISMATCH: ("its library and its kernel module differ", "Restart the machine."),
        }.get(code, ("it cannot start", INSTALL_DRIVER))
        return Check("driver", status, f"NVIDIA's driver gives error {code}: {cause}", remedy)
    needed = line_of(str(patient.environment.build_info.get("cuda_version", "")))
    if version[:1] < needed[:1]:
        detail = f"the driver serves CUDA {dotted(version)}, but this build needs {needed[0]}"
        return Check(
            "driver", status, detail, f"Update NVIDIA's driver to one for CUDA {needed[0]}."
        )
    return Check("driver", "ok", f"NVIDIA's driver serves CUDA {dotted(version)}")


def check_card(card: Card, targets: Sequence[str]) -> Check:
    """Machine code runs on later cards of its major version, and PTX on any later card."""
    code, ptx = [], []
    for target in targets:
        if match := re.fullmatch(r"(sm_|compute_)?(\d+)\.?(\d)[a-z]?", target):
            code.append((int(match[2]), int(match[3])))
            ptx += [] if match[1] == "sm_" else code[-1:]
    own = "sm_{}{}".format(*card.capability)
    if any(built[0] == card.capability[0] and built <= card.capability for built in code):
        return Check("gpu-target", "ok", f"this build has code for {card.name} ({own})")
    detail = f"this build has code for {', '.join(targets)}, and none for {card.name} ({own})"
    options = ("--flavor", "cuda", "--origin", "source", "--gpu-arch", own)
    remedy = command("tensorsmith", "build", "tensorflow", *options)
    if any(built <= card.capability for built in ptx):
        detail += ". The driver compiles its PTX instead, which can take many minutes"
        return Check("gpu-target", "warning", detail, remedy)
    return Check("gpu-target", "error", detail, remedy)
