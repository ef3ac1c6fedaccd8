"""Checks results with the plug-in off and on. TensorFlow reads the switch once, at import."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
import zentf
from tensorflow.python.eager import context
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def run_graph(function, *arguments):
    """The result, and the ops of the graph that TensorFlow ran after optimising it."""
    context.enable_run_metadata()
    result = function(*arguments)
    metadata = context.export_run_metadata()
    context.disable_run_metadata()
    graphs = [graph for f in metadata.function_graphs for graph in f.partition_graphs]
    ops = {node.op for graph in graphs for node in graph.node}
    assert ops
    return result, ops


def off_version_and_config():
    assert zentf.__version__ == os.environ["PKG_VERSION"]
    assert f"TensorFlow: {tf.__version__}" in zentf.__config__


def off_plugin_is_not_loaded():
    assert "libamdcpu_plugin" not in Path("/proc/self/maps").read_text()


def off_attention_runs():
    x = normal(2, 5, 16)
    layer = tf.keras.layers.MultiHeadAttention(2, 8)
    eager = layer(x, x)
    result, ops = run_graph(tf.function(layer), x, x)
    np.testing.assert_allclose(result, eager, atol=1e-4)
    assert not any("Zen" in op for op in ops), ops


def on_matmul_uses_a_zen_kernel():
    a, b = normal(32, 64), normal(64, 48)
    result, ops = run_graph(tf.function(tf.matmul), a, b)
    assert "_ZenMatMul" in ops, ops
    np.testing.assert_allclose(result, a @ b, atol=1e-4)


def on_attention_is_right():
    x = normal(2, 5, 16)
    layer = tf.keras.layers.MultiHeadAttention(2, 8)
    result, ops = run_graph(tf.function(layer), x, x)
    assert "_ZenBatchMatMulV2" in ops, ops
    np.testing.assert_allclose(result, layer(x, x), atol=1e-4)


def on_what_zendnn_gets_wrong_is_right():
    image, kernel, bias = normal(2, 8, 8, 8), normal(3, 3, 8, 16), normal(16)
    with_nan = np.where(image > 2.5, np.nan, image)

    def convolve(x, kernel=kernel):
        return tf.nn.conv2d(x, kernel, 1, "SAME")

    for function, x in (
        (lambda x: tf.nn.leaky_relu(tf.nn.bias_add(convolve(x), bias), 0.3), image),
        (lambda x: tf.nn.relu(tf.nn.bias_add(convolve(x), bias)), with_nan),
        (lambda x: convolve(x, kernel[:, :, :4]), image),  # two groups
        (convolve, image[:0]),
        (lambda x: tf.matmul(x[:, :1], image[:1, :3]), image),
        (tf.nn.softmax, with_nan),
    ):
        signature = [tf.TensorSpec((None, *x.shape[1:]))]
        result = tf.function(function, signature, autograph=False)(x)
        np.testing.assert_allclose(result, function(x), atol=1e-4)
        assert np.isnan(result).any() == np.isnan(x).any()


def on_a_frozen_graph_has_only_tensorflows_ops():
    weights = tf.Variable(normal(8, 4))

    def product(x):
        with tf.device("/CPU:0"):
            return x @ weights

    function = tf.function(product, autograph=False).get_concrete_function(normal(2, 8))
    ops = {op.type for op in convert_variables_to_constants_v2(function).graph.get_operations()}
    assert "MatMul" in ops, ops


def on_convolution_follows_its_weights():
    image, kernel = normal(1, 8, 8, 3), tf.Variable(normal(3, 3, 3, 4))
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))
    convolve = tf.function(lambda x: tf.nn.conv2d(x, kernel, 1, "VALID"))
    _, ops = run_graph(convolve, image)
    assert "_ZenConv2D" in ops, ops
    # The second kind leaves the weights at the same address, as an optimiser's step does.
    for update in [kernel.assign] * 3 + [kernel.assign_add] * 3:
        update(normal(3, 3, 3, 4))
        expected = np.einsum("nhwcij,ijco->nhwo", windows, kernel.numpy())
        np.testing.assert_allclose(convolve(image), expected, atol=1e-4)


def run_all(prefix):
    for name, test in list(globals().items()):
        if name.startswith(prefix):
            print(name, flush=True)
            test()


if os.environ.get("TF_ENABLE_ZENDNN_OPTS") == "1":
    run_all("on_")
else:
    run_all("off_")
    subprocess.run([sys.executable, "-m", "pip", "check"], check=True)
    switched_on = {**os.environ, "TF_ENABLE_ZENDNN_OPTS": "1"}
    subprocess.run([sys.executable, __file__], env=switched_on, check=True, timeout=600)
