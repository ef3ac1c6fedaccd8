cc_library(name = "xla", visibility = ["//visibility:public"])
