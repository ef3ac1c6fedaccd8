"""The tfcompile command, on the compiler that TensorFlow's wheel holds."""
