"""make_wheel.py FOLDER NAME VERSION PYTHON INSIDE=OUTSIDE... With PYTHON empty, it is this one."""

import base64
import hashlib
import sys
import zipfile
from pathlib import Path

folder, name, version, python, *pairs = sys.argv[1:]
digits = (python or "{}.{}".format(*sys.version_info)).replace(".", "")
tag = f"cp{digits}-cp{digits}-linux_x86_64"
info = f"{name}-{version}.dist-info"
files = {pair.split("=")[0]: Path(pair.split("=")[1]).read_bytes() for pair in pairs}
packages = sorted({inside.split("/")[0] for inside in files})
files |= {
    f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode(),
    f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    f"{info}/top_level.txt": "".join(f"{package}\n" for package in packages).encode(),
    f"{info}/LICENSE": b"A test fixture.\n",
}
record = f"{info}/RECORD,,\n"
Path(folder).mkdir(parents=True, exist_ok=True)
with zipfile.ZipFile(Path(folder, f"{name}-{version}-{tag}.whl"), "w") as wheel:
    for inside, data in files.items():
        wheel.writestr(inside, data)
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{inside},sha256={digest},{len(data)}\n"
    wheel.writestr(f"{info}/RECORD", record)
