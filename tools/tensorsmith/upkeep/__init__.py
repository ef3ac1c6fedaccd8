"""`bump` and `lint`, which keep the recipes."""
