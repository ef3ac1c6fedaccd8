// Kernels of XLA's that take only a second, so they are compiled for every GPU of the build.
#include <cstdint>
#if TENSORFLOW_USE_ROCM
#include <hip/hip_runtime.h>
#endif

#if __has_include("xla/service/gpu/kernels/topk_kernel.cu.h")  // 2.16
#include "xla/service/gpu/kernels/topk_kernel.cu.h"
auto* top_k = xla::gpu::Run<1, float, uint32_t>;
#else
#include "xla/stream_executor/gpu/redzone_allocator_kernel_lib.cu.h"
#include "xla/stream_executor/gpu/repeat_buffer_kernel.cu.h"
#endif
