import tensorflow as tf


def total(values):
    return float(tf.reduce_sum(values))
