"""The benchmark's half that runs beside TensorFlow.

models.py save NAME                  writes NAME/saved, and prints its floating-point operations
models.py tensorflow NAME THREADS    answers as timer.cc does
models.py sgemm SIZE                 the same, for a product of square matrices
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

BATCH = 32


def make_model(name: str) -> Any:
    import tensorflow as tf

    layers = tf.keras.layers
    tf.keras.utils.set_random_seed(0)

    def convolution(filters: int) -> Any:
        return layers.Conv2D(filters, 3, padding="same", activation="relu")

    if name == "dense":
        body = [layers.Dense(width, "relu") for width in (2048, 1024)]
        return tf.keras.Sequential([tf.keras.Input((1024,), BATCH), *body, layers.Dense(10)])
    body = [convolution(32), convolution(64), layers.MaxPool2D(), convolution(128)]
    body += [layers.MaxPool2D(), convolution(128), layers.GlobalAveragePooling2D()]
    return tf.keras.Sequential([tf.keras.Input((32, 32, 3), BATCH), *body, layers.Dense(10)])


def save(name: str) -> None:
    model = make_model(name)
    model.export(f"{name}/saved", verbose=False)
    weighted = [layer for layer in model.layers if layer.weights]
    print(sum(2 * math.prod((*x.output.shape[:-1], *x.kernel.shape)) for x in weighted))


def tensorflow(name: str, threads: str) -> None:
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(int(threads))
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = make_model(name)
    values = np.arange(math.prod(model.input_shape)) % 101 / 50 - 1
    x = tf.constant(values.reshape(model.input_shape), tf.float32)
    function = tf.function(model).get_concrete_function(x)
    serve(lambda: function(x))


def sgemm(size: str) -> None:
    matrices = np.ones((3, int(size), int(size)), np.float32)
    serve(lambda: np.matmul(matrices[0], matrices[1], out=matrices[2]))


def serve(run: Callable[[], Any]) -> None:
    for line in sys.stdin:
        times: list[float] = []
        end = time.perf_counter() + float(line)
        while len(times) < 3 or time.perf_counter() < end:
            start = time.perf_counter()
            result = run()
            times.append(time.perf_counter() - start)
        print(statistics.median(times), np.abs(result).sum(), flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
