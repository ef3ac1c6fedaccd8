"""`env`, `export` and `init`, which write files for others to use."""
