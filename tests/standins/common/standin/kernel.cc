// Bazel refuses these unless they come from folders that the toolchain declares.
#include <cstddef>
#include <cstdint>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include "third_party/gpus/cuda/include/cuda.h"
#endif

__global__ void twice(float* x) { *x *= 2; }
