// The kernels that are built on CUB, whose interface changes from one CUDA to the next. They have a
// file of their own, as upstream uses some of their names twice.
#define EIGEN_USE_GPU
#include "tensorflow/core/kernels/gather_functor_gpu.cu.h"
#include "tensorflow/core/kernels/segment_reduction_ops_gpu.cu.h"
#include "tensorflow/core/kernels/unique_op_gpu.cu.h"

// This header instantiates itself for every type. One of each kind is enough.
#include "tensorflow/core/kernels/where_op.h"
#undef TF_CALL_WHERE_GPU_TYPES
#define TF_CALL_WHERE_GPU_TYPES(instantiate) instantiate(float); instantiate(bool)
#define GPU_PROVIDED_DIM 2
#include "tensorflow/core/kernels/where_op_gpu.cu.h"

namespace tensorflow {
namespace functor {
template struct NumTrue<GPUDevice, float, int32>;
template struct NumTrue<GPUDevice, bool, int32>;
template struct SegmentReductionFunctor<float, int32, Zero<float>, Zero<float>, Sum>;
}  // namespace functor

auto* gather = GatherOpKernel<float, int32, true>;
template class UniqueOpGPU<Eigen::half, int32>;  // it sorts, by what gpu_prim.h tells CUB of the type
}  // namespace tensorflow

// In 2.21, this one and XLA's all-reduce each have a Vec.
#if __has_include("xla/stream_executor/gpu/collective_signal.cu.h")
#include "xla/stream_executor/gpu/ragged_all_to_all_kernel_lib.cu.h"
auto* all_to_all = stream_executor::gpu::RaggedAllToAllKernelImpl<4>;
#endif
