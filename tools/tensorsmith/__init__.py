"""Conda recipes for TensorFlow, and a wrapper around conda-build that keeps a channel of them."""

__version__ = "0.1.0"
