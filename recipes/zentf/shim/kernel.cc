// The kernel of every ZenDNN node. A graph need not know its shapes, so each call is checked here,
// and goes to ZenDNN's kernel if they are known to be right, and otherwise to TensorFlow's own.
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "known_right.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op_def_util.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace guard {
namespace {

using Kernel = std::unique_ptr<tf::OpKernel>;
using Tensors = std::vector<tf::Tensor>;

// Outside a graph, TensorFlow itself puts "_Zen" before these ops' names, and sets kEager.
constexpr const char* kEagerOps[] = {"_ZenAvgPool", "_ZenConv2D", "_ZenMatMul", "_ZenMaxPool",
                                     "_ZenSoftmax"};
constexpr char kEager[] = "is_eager";

// A kernel of `op`, with those of the node's attributes that the op has.
Kernel MakeKernel(tf::OpKernelConstruction* context, const std::string& op) {
  const tf::OpDef* definition;
  absl::Status status = tf::OpRegistry::Global()->LookUpOpDef(op, &definition);
  Kernel kernel;
  if (status.ok()) {
    tf::NodeDef node;
    node.set_name(context->def().name());
    node.set_op(op);
    for (const auto& [name, value] : context->def().attr()) {
      if (tf::FindAttr(name, *definition)) tf::AddNodeAttr(name, value, &node);
    }
    // With neither this nor our label, a ZenDNN op gets the plug-in's kernel.
    if (node.attr().contains(kEager)) (*node.mutable_attr())[kEager].set_b(false);
    for (int i = 0; i < definition->input_arg_size(); ++i) node.add_input("input");
    tf::AddDefaultsToNodeDef(*definition, &node);
    tf::DeviceBase* device = context->device();
    kernel = tf::CreateOpKernel(tf::DEVICE_CPU, device, device->GetAllocator({}), node,
                                context->graph_def_version(), &status);
  }
  context->SetStatus(status);
  return kernel;
}

// Runs a kernel that has one output, as a part of the call `outer`.
absl::Status Run(tf::OpKernel& kernel, tf::OpKernelContext* outer, Tensors inputs,
                 tf::Tensor& output) {
  std::vector<tf::TensorValue> values;
  for (tf::Tensor& input : inputs) values.emplace_back(&input);
  const tf::AllocatorAttributes attributes = outer->output_alloc_attr(0);
  tf::OpKernelContext::Params params;
  params.step_id = outer->step_id();
  params.device = outer->device();
  params.resource_manager = outer->resource_manager();
  params.op_kernel = &kernel;
  params.inputs = values;
  params.output_attr_array = &attributes;
  tf::OpKernelContext context(&params);
  kernel.Compute(&context);
  if (context.status().ok()) output = *context.mutable_output(0);
  return context.status();
}

tf::Tensor Reshaped(const tf::Tensor& tensor, const tf::TensorShape& shape) {
  tf::Tensor view;
  CHECK(view.CopyFrom(tensor, shape));
  return view;
}

// ZenDNN's batch product takes only some ranks, and broadcasts wrongly. So it gets two stacks of
// equal height: the operands' batches if they are the same, or one tall matrix if `y` is a single
// matrix, as a dense layer's weights are. Returns false if the product has neither form.
bool FoldBatches(const tf::NodeDef& node, Tensors& operands, tf::TensorShape& result) {
  const tf::Tensor x = operands[0], y = operands[1];
  if (x.dims() < 2 || y.dims() < 2 || !x.NumElements() || !y.NumElements()) return false;
  const auto matrix = [](const tf::Tensor& t, int axis) { return t.dim_size(t.dims() - 2 + axis); };
  tf::TensorShape x_batch = x.shape(), y_batch = y.shape();
  x_batch.RemoveLastDims(2);
  y_batch.RemoveLastDims(2);
  const int flip_x = Attr(node, "adj_x").b(), flip_y = Attr(node, "adj_y").b();
  const int64_t count = x_batch.num_elements();
  if (x_batch == y_batch) {
    operands[0] = Reshaped(x, {count, matrix(x, 0), matrix(x, 1)});
  } else if (y_batch.num_elements() == 1 && y.dims() <= x.dims() && !flip_x) {
    operands[0] = Reshaped(x, {1, count * matrix(x, 0), matrix(x, 1)});
  } else {
    return false;
  }
  operands[1] = Reshaped(y, {y_batch.num_elements(), matrix(y, 0), matrix(y, 1)});
  result = x_batch;
  return result.AddDimWithStatus(matrix(x, flip_x)).ok() &&
         result.AddDimWithStatus(matrix(y, 1 - flip_y)).ok();
}

class GuardedKernel : public tf::OpKernel {
 public:
  explicit GuardedKernel(tf::OpKernelConstruction* context)
      : OpKernel(context), op_(KnownZenOp(def())) {
    own_ = MakeKernel(context, op_ ? op_->name : def().op().substr(std::strlen("_Zen")));
    if (op_) zendnn_ = MakeKernel(context, def().op());
    if (op_ && def().op() != op_->plain) {
      bias_add_ = MakeKernel(context, "BiasAdd");
      add_ = MakeKernel(context, "AddV2");
    }
  }

  void Compute(tf::OpKernelContext* context) override {
    Tensors inputs;
    for (int i = 0; i < context->num_inputs(); ++i) inputs.push_back(context->input(i));
    tf::Tensor output;
    OP_REQUIRES_OK(context, Choose(context, inputs, output));
    context->set_output(0, std::move(output));
  }

 private:
  absl::Status Choose(tf::OpKernelContext* context, const Tensors& inputs, tf::Tensor& output) {
    if (op_ && op_->kind == Kind::kBatchProduct) {
      Tensors folded = inputs;
      tf::TensorShape shape;
      if (FoldBatches(def(), folded, shape) && HasKnownShapes(def(), op_->kind, folded)) {
        TF_RETURN_IF_ERROR(Run(*zendnn_, context, folded, output));
        output = Reshaped(output, shape);
        return absl::OkStatus();
      }
    } else if (op_ && HasKnownShapes(def(), op_->kind, inputs)) {
      return Run(*zendnn_, context, inputs, output);
    }
    if (!bias_add_) return Run(*own_, context, inputs, output);
    TF_RETURN_IF_ERROR(Run(*own_, context, {inputs[0], inputs[1]}, output));
    // The plug-in also takes a broadcasting addition for a bias.
    return Run(inputs[2].dims() == 1 ? *bias_add_ : *add_, context, {output, inputs[2]}, output);
  }

  const Op* const op_;  // null for an eager op that is not on the list
  Kernel zendnn_, own_, bias_add_, add_;
};

void Register(tf::KernelDefBuilder& builder) {
  tf::kernel_factory::OpKernelRegistrar(
      builder.Device(tf::DEVICE_CPU).Build(), "GuardedKernel",
      [](tf::OpKernelConstruction* context) -> tf::OpKernel* { return new GuardedKernel(context); });
}

[[maybe_unused]] const bool registered = [] {
  for (const Op& op : kOps) {
    Register(tf::KernelDefBuilder(op.plain).Label(kLabel));
    if (op.with_bias) Register(tf::KernelDefBuilder(op.with_bias).Label(kLabel));
  }
  for (const char* op : kEagerOps) {
    Register(tf::KernelDefBuilder(op).AttrConstraint(kEager, true).Priority(1000));
  }
  return true;
}();

}  // namespace
}  // namespace guard
