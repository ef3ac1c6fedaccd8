"""Real S3 servers on loopback. Each has the bucket `team`, which anyone may read."""

import json
import os
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager

import pytest
from s3fs import S3FileSystem

from support import free_port

KEY, SECRET = "test-publisher", "test-only-" + uuid.uuid4().hex


def seaweedfs(prefix, folder):
    publisher = {"credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    identities = [{"name": "publisher", **publisher}, {"name": "anonymous", "actions": ["Read"]}]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    settings = ports | {
        **{"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false", "dir": "."},
        **{"s3": "true", "s3.config": "s3.json", "s3.port.iceberg": 0, "volume.minFreeSpace": 0},
        **{"master.volumeSizeLimitMB": 256, "volume.max": 20, "master.raftHashicorp": "true"},
        **{"filer.localSocket": "filer.sock", "s3.localSocket": "s3.sock"},
    }
    command = [prefix / "bin/weed", "server"]
    command += (f"-{name}={value}" for name, value in settings.items())
    return _serving(command, {}, folder, ports["s3.port"])


@contextmanager
def minio(prefix, folder):
    port = free_port()
    command = [prefix / "bin/minio", "server", "data", "--address", f"127.0.0.1:{port}"]
    settings = {"ROOT_USER": KEY, "ROOT_PASSWORD": SECRET, "UPDATE": "off", "BROWSER": "off"}
    env = {f"MINIO_{name}": value for name, value in settings.items()} | {"HOME": str(folder)}
    rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    policy = {"Version": "2012-10-17", "Statement": [rule | {"Resource": "arn:aws:s3:::team/*"}]}
    with _serving(command, env, folder, port):
        _call(port, "put_bucket_policy", Policy=json.dumps(policy))
        yield port


@contextmanager
def _serving(command, env, folder, port):
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log) as server,
    ):
        try:
            while not is_listening(port):
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.1)
            _call(port, "create_bucket")
            yield port
        finally:
            server.kill()


def _call(port, method, **arguments):
    with pytest.MonkeyPatch.context() as patch:
        use_server(patch, port)
        S3FileSystem(skip_instance_cache=True).call_s3(method, Bucket="team", **arguments)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def use_server(patch, port):
    """Leaves the client no other endpoint, and no other place to look for credentials."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        patch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():
        patch.setenv(name, value)
