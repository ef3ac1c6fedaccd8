#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

struct DoubleIt : tf::OpKernel {
  using OpKernel::OpKernel;
  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& x = context->input(0);
    tf::Tensor* y;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    y->flat<float>() = x.flat<float>() * 2.0f;
  }
};

REGISTER_OP("DoubleIt").Input("x: float").Output("y: float").SetShapeFn(
    tf::shape_inference::UnchangedShape);
REGISTER_KERNEL_BUILDER(Name("DoubleIt").Device(tf::DEVICE_CPU), DoubleIt);
