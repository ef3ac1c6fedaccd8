from pathlib import Path

import tensorflow as tf

double_it = tf.load_op_library(str(Path(__file__).with_name("op.so"))).double_it
