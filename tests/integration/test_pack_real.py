"""Packs of the real TensorFlow, used with the network switched off."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from support import needs_no_network, run, tensorsmith

TRAIN = Path(__file__).with_name("programs") / "train_save_load.py"


@pytest.mark.slow
@needs_no_network
@pytest.mark.parametrize("form", ["pack", "pack.tar.gz"])
def test_a_pack_trains_a_keras_model_with_no_network(channel, toolchain, tmp_path, form):
    made, cluster = tmp_path / "made" / form, tmp_path / "cluster"
    printed = tensorsmith("pack", "zentf", "tensorsmith", "--channel", channel, "-o", made).stdout
    cluster.mkdir()
    made.rename(cluster / form)
    commands = [line.strip() for line in printed.splitlines() if line.startswith("  ")]
    if form == "pack":
        conda = shlex.quote(str(toolchain / "bin/conda"))
        commands = [
            f'eval "$({conda} shell.bash hook)"',
            f"{commands[0]} --yes --quiet",
            "conda activate tensorflow-2.20.0-cpu",
        ]
    commands += [f"python {shlex.quote(str(TRAIN))}", "tensorsmith doctor", "echo $CONDA_PREFIX"]
    # No cache, settings or programs but the system's.
    bare = {
        "PATH": os.defpath,
        "HOME": cluster,
        "CONDA_ENVS_PATH": cluster / "envs",
        "CONDA_PKGS_DIRS": cluster / "packages",
        "CONDA_REPORT_ERRORS": "false",
    }
    settings = (f"{name}={value}" for name, value in bare.items())
    script = "\n".join(commands)
    result = run("unshare", "-rn", "env", "-i", *settings, "bash", "-ec", script, cwd=cluster)
    assert Path(result.stdout.splitlines()[-1]).is_relative_to(cluster)
    assert (cluster / "model.keras").exists()
    shutil.rmtree(tmp_path)
