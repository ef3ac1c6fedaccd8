"""Overwrites .bazelrc from the TensorFlow that can be imported."""

from pathlib import Path

import tensorflow as tf

(headers,) = (flag[2:] for flag in tf.sysconfig.get_compile_flags() if flag.startswith("-I"))
folder, library = tf.sysconfig.get_link_flags()
Path(".bazelrc").write_text(
    f"build --action_env TF_HEADER_DIR={headers}\n"
    f"build --action_env TF_SHARED_LIBRARY_DIR={folder.removeprefix('-L')}\n"
    f"build --action_env TF_SHARED_LIBRARY_NAME={library.removeprefix('-l:')}\n"
    "build:optimization --copt=-msse4.2 --compilation_mode=opt\n"
)
