"""Times one call of ResNet-50 for each line of input: resnet_worker.py CONTENDER live|frozen."""

import importlib
import sys
import time

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

contender, form = sys.argv[1:]
plugin = importlib.import_module("plugin")  # the tests'
if contender == "unguarded":
    plugin.load_without_guard()

tf.keras.utils.set_random_seed(0)
model = tf.keras.applications.ResNet50(weights=None)
for weight in model.weights:  # the optimiser would drop constant zeros and ones
    if "kernel" not in weight.name:
        weight.assign_add(tf.random.uniform(weight.shape, 0, 0.1))
images = tf.random.normal((2, 224, 224, 3))
function = tf.function(model, autograph=False).get_concrete_function(images)
if form == "frozen":
    function = convert_variables_to_constants_v2(function)
_, ops = plugin.call_and_list_ops(function, images)
assert sum("Zen" in op and "Conv2D" in op for op in ops) == 53, ops

for _ in sys.stdin:
    start = time.perf_counter()
    function(images)
    seconds = time.perf_counter() - start
    time.sleep(0.25)  # OpenMP's threads spin for 0.2 s, and would slow the next process
    print(seconds, flush=True)
