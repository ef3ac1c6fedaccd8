"""Runs a `use` of neighbours.yaml, which is the argument, with the names that it may rely on."""

import os
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

x = np.arange(32, dtype="float32").reshape(8, 4) / 32
dense = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(1)])
dense.compile("sgd", "mse")
names = {"os": os, "Path": Path, "np": np, "tf": tf, "x": x, "y": x[:, :1], "dense": dense}
exec(sys.argv[1], names)
