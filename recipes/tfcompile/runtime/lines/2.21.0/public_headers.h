// What a generated header or its caller may include. build.sh installs these, and all that they need.
#define EIGEN_USE_THREADS

#include "absl/log/check.h"
#include "tensorflow/compiler/tf2xla/xla_compiled_cpu_function.h"
#include "tensorflow/core/platform/types.h"
#include "unsupported/Eigen/CXX11/Tensor"
#include "xla/backends/cpu/runtime/convolution_lib.h"
#include "xla/backends/cpu/runtime/dot_lib.h"
#include "xla/backends/cpu/runtime/kernel_c_api.h"
#include "xla/backends/cpu/runtime/rng_state_lib.h"
#include "xla/backends/cpu/runtime/sort_lib.h"
#include "xla/backends/cpu/runtime/topk_lib.h"
#include "xla/types.h"
#include "xla/xla_data.pb.h"
