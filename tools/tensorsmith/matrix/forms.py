"""The forms that values in matrix.yaml may take: each a pattern, and how to ask for it.

Values end up in Jinja, YAML and shell, so each kind is held to the characters that it needs.
"""

NAME = r"[a-z0-9][a-z0-9_.-]{0,63}", "a name of letters, digits and dashes"
FILE = r"[\w./-]+", "the path of a file in the recipe's folder"
VERSION = r"\d{1,9}(\.\d{1,9}){1,4}(\.?(rc|post)\d{1,4})?", "a version, such as 2.20.0"
PYTHON = r"3\.\d{1,2}", "a Python version, such as 3.11"
CPU = r"\w{1,32}", "a CPU's name as `conda info` gives it, such as zen3"
MARCH = r"x86-64(-v[234])?", "an x86-64 level: x86-64, x86-64-v2, x86-64-v3 or x86-64-v4"
GPU_TARGETS = {"cuda": r"(sm|compute)_\d{2,3}[a-z]?", "rocm": r"gfx[0-9a-f]{3,4}"}
GPU = "|".join(GPU_TARGETS.values()), "a GPU target, such as sm_80, compute_90 or gfx90a"
NUMBER = r"\d{1,2}", "a whole number from 0 to 99"
SHA256 = r"[0-9a-f]{64}", "a SHA-256 checksum: 64 hexadecimal digits"
_BOUND = r"(==|!=|>=|<=|~=|>|<)?[\d*][\w.*]*"
REQUIREMENT = (
    rf"\w[\w.-]*( +{_BOUND}([,|]{_BOUND})*( +[\w.*]+)?)?",
    "a conda requirement with one space after the name, such as 'numpy >=1.26,<3'",
)
SHA512 = r"[0-9a-f]{128}", "a SHA-512 checksum: 128 hexadecimal digits"
COMMIT = r"[0-9a-f]{40}", "a git commit: 40 hexadecimal digits"
COMPILER = r"(clang|gcc)\d{1,2}", "a compiler and its major version, such as gcc9"
HOURS = r"\d{1,3}", "a whole number of hours"
URL = r"(https?|file)://[\w./:+%~@-]+", "the URL of a .tar.gz or .zip file, with no query"
LABEL = r"//[\w./:+-]+", "a Bazel target, such as //tensorflow/tools/pip_package:wheel"
FLAG = r"--[\w@/:=.,*+-]+", "one Bazel flag with no spaces, such as --config=cuda"
