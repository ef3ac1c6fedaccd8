// Stands in for libnvinfer and libnvinfer_plugin: TensorFlow can open it, and ask its version.
int getInferLibVersion(void) { return VERSION; }
