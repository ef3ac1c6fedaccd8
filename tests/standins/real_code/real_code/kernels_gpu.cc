// Kernels that need only Eigen and the runtime, and with CUDA the reductions and the rest of XLA's.
#define EIGEN_USE_GPU
#include "tensorflow/core/kernels/cwise_ops_gpu_common.cu.h"
#include "tensorflow/core/kernels/cwise_ops_gpu_gradients.cu.h"
#include "tensorflow/core/kernels/gather_functor_batched_gpu.cu.h"
#include "tensorflow/core/kernels/image/adjust_hsv_gpu.cu.h"
#include "tensorflow/core/kernels/scatter_functor_gpu.cu.h"

namespace tensorflow {
namespace functor {
DEFINE_UNARY1(tanh, Eigen::half);
DEFINE_SIMPLE_BINARY1(sigmoid_grad, Eigen::bfloat16);
template struct ScatterFunctor<GPUDevice, Eigen::half, int32, scatter_op::UpdateOp::ADD>;
template struct ScatterFunctor<GPUDevice, double, int64, scatter_op::UpdateOp::MAX>;
}  // namespace functor

auto* gather_batched = GatherOpKernel<double, int64, false, false>;
auto* adjust_hsv = internal::adjust_hsv_nhwc<true, true, true, float>;

// As upstream's concat and split do, which no wheel carries: one array, for types of two sizes.
template <typename T>
__global__ void ThroughSharedMemory(T* values) {
  GPU_DYNAMIC_SHARED_MEM_DECL(sizeof(T), unsigned char, bytes);
  reinterpret_cast<T*>(bytes)[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = reinterpret_cast<T*>(bytes)[0];
}
template __global__ void ThroughSharedMemory(float*);
template __global__ void ThroughSharedMemory(double*);
}  // namespace tensorflow

#if GOOGLE_CUDA
#include "tensorflow/core/kernels/reduction_gpu_kernels.cu.h"
#include "xla/service/gpu/kernels/cutlass_gemm_adaptor.cu.h"

namespace tensorflow::functor {
void SumRows(OpKernelContext* context, TTypes<Eigen::half, 1>::Tensor sums,
             TTypes<Eigen::half, 2>::ConstTensor rows) {
  using Reducer = Eigen::internal::SumReducer<Eigen::half>;
  ReduceFunctor<GPUDevice, Reducer>::Reduce(context, sums, rows, Eigen::array<Eigen::Index, 1>{1},
                                            Reducer());
}
}  // namespace tensorflow::functor

#if __has_include("xla/service/gpu/kernels/cutlass_gemm_epilogue.cu.h")  // 2.16
#include "cutlass/epilogue/collective/collective_builder.hpp"  // which the next counts on
#include "xla/service/gpu/kernels/cutlass_gemm_epilogue.cu.h"
#else
#include "xla/stream_executor/cuda/topk_kernel_cuda_common.cu.h"
#include "xla/stream_executor/gpu/all_reduce_kernel_lib.cu.h"
#include "xla/stream_executor/gpu/buffer_comparator_kernel_lib.cu.h"

using namespace stream_executor::gpu;
auto* top_k = stream_executor::cuda::Run<1, float, uint32_t>;
auto* compare = xla_fp_comparison<float>;

#if __has_include("xla/stream_executor/gpu/collective_signal.cu.h")  // 2.21
#include "xla/stream_executor/cuda/collective_signal_cuda.cu.h"
#include "xla/stream_executor/gpu/collective_signal.cu.h"
#include "xla/stream_executor/gpu/multi_gpu_barrier_kernel.cu.h"

auto* barrier = MultiGpuBarrierKernelImpl<PlatformType::kCuda>;
auto* all_reduce = AllReduceKernelImpl<float, xla::ReductionKind::SUM, AllReduceStrategy::kTwoShot,
                                       PlatformType::kCuda>;
#else
#include "xla/stream_executor/gpu/ragged_all_to_all_kernel_lib.cu.h"
auto* all_to_all = RaggedAllToAllKernelImpl<float>;
#endif
#endif
#endif  // GOOGLE_CUDA
