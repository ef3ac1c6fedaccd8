"""Saves a small model as `model`, with an input in x.bin and Python's result in y.bin."""

import numpy as np
import tensorflow as tf

random = np.random.default_rng(0)
module = tf.Module()
module.kernel = tf.Variable(random.standard_normal((3, 3, 3, 4), dtype=np.float32))
module.weights = tf.Variable(random.standard_normal((144, 5), dtype=np.float32))


@tf.function(input_signature=[tf.TensorSpec((2, 8, 8, 3), name="x")])
def serve(x):
    features = tf.nn.relu(tf.nn.conv2d(x, module.kernel, 1, "VALID"))
    return tf.reshape(features, (2, -1)) @ module.weights


tf.saved_model.save(module, "model", signatures=serve)
x = random.standard_normal((2, 8, 8, 3), dtype=np.float32)
x.tofile("x.bin")
serve(x).numpy().tofile("y.bin")
