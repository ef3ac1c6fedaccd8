#include <algorithm>

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

REGISTER_OP("Clamp").Attr("limit: float").Input("x: float").Output("y: float").SetShapeFn(
    tf::shape_inference::UnchangedShape);

class Clamp : public tf::OpKernel {
 public:
  explicit Clamp(tf::OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("limit", &limit_));
    OP_REQUIRES(context, limit_ >= 0, tf::errors::InvalidArgument("negative limit: ", limit_));
  }

  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& x = context->input(0);
    tf::Tensor* y;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    for (int64_t i = 0; i < x.NumElements(); ++i) {
      y->flat<float>()(i) = std::clamp(x.flat<float>()(i), -limit_, limit_);
    }
  }

 private:
  float limit_;
};

REGISTER_KERNEL_BUILDER(Name("Clamp").Device(tf::DEVICE_CPU), Clamp);
