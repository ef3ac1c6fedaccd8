#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <cuda_runtime.h>
#endif

__global__ void ScaleExp(float* values, float factor) {
  values[threadIdx.x] = factor * expf(values[threadIdx.x]);
}

extern "C" void scale_exp(float* values, int count, float factor) {
  ScaleExp<<<1, count>>>(values, factor);
}
