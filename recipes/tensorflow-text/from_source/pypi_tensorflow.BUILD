# Our TensorFlow, under the names that tensorflow-text gives to the parts of pip's.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "tf_header_lib",
    hdrs = glob(["include/**"]),
    strip_include_prefix = "include",
)

cc_library(
    name = "libtensorflow_framework",
    srcs = ["libtensorflow_framework.so.2"],
)

# Only tests import it.
py_library(name = "pkg")
