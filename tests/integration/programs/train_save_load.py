import numpy as np
import tensorflow as tf

tf.keras.utils.set_random_seed(0)
x = np.random.standard_normal((512, 4)).astype("float32")
y = x[:, 0] * x[:, 1] > 0
layers = [tf.keras.layers.Dense(32, "relu"), tf.keras.layers.Dense(1, "sigmoid")]
model = tf.keras.Sequential([tf.keras.Input((4,)), *layers])
model.compile(tf.keras.optimizers.Adam(0.02), "binary_crossentropy", metrics=["accuracy"])
history = model.fit(x, y, epochs=15, verbose=0, callbacks=[tf.keras.callbacks.TensorBoard("logs")])
assert history.history["accuracy"][-1] > 0.9, history.history

model.save("model.keras")
loaded = tf.keras.models.load_model("model.keras")
np.testing.assert_array_equal(loaded.predict(x, verbose=0), model.predict(x, verbose=0))
