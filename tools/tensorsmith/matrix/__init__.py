"""What can be built: matrix.yaml, its expansion, and the selection of builds from it."""
