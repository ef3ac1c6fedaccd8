// Takes the place of the plug-in's graph optimizer, and lets it rewrite only what is known to be
// right. The plug-in sees every other node as an opaque one, which is turned back afterwards.
// Undoing its work instead would come too late: some of its rewrites crash.
#include <dlfcn.h>

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "known_right.h"
#include "tensorflow/c/experimental/grappler/grappler.h"
#include "tensorflow/c/tf_buffer_internal.h"
#include "tensorflow/c/tf_status_helper.h"
#include "tensorflow/core/framework/function.h"
#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/util/device_name_utils.h"

namespace guard {
namespace {

// An op that takes and gives any types, and that the plug-in has no rule for.
constexpr char kOpaque[] = "PyFunc";

using Names = std::unordered_set<std::string>;
using Nodes = std::unordered_map<std::string, tf::NodeDef*>;

decltype(TP_Optimizer::optimize_func) plugin_optimize;

// Only a node that has been placed has a device's full name. Any other may end up on a GPU, or in a
// frozen or converted model. Another job may lack zentf.
bool RunsOnThisCpu(const tf::NodeDef& node) {
  tf::DeviceNameUtils::ParsedName device;
  return tf::DeviceNameUtils::ParseFullName(node.device(), &device) && device.type == "CPU" &&
         device.job == "localhost" && device.has_replica && device.has_task;
}

// The known ops, and the additions that may be their biases.
Names NodesToOffer(const tf::GraphDef& graph) {
  Names known, take_bias, additions;
  for (const tf::NodeDef& node : graph.node()) {
    if (const Op* op = RunsOnThisCpu(node) ? KnownOp(node) : nullptr) {
      known.insert(node.name());
      if (op->with_bias) take_bias.insert(node.name());
    }
    if (node.op() == "BiasAdd" || node.op() == "AddV2" || node.op() == "Add") {
      additions.insert(node.name());
    }
  }
  for (const tf::NodeDef& node : graph.node()) {
    if (!additions.count(node.name()) || !RunsOnThisCpu(node) || !IsChannelsLast(node)) continue;
    const auto has_input_in = [&](const Names& names) {
      return names.count(node.input(0)) || names.count(node.input(1));
    };
    // The plug-in would fuse an addition that follows another as a residual connection.
    if (has_input_in(take_bias) && !has_input_in(additions)) known.insert(node.name());
  }
  return known;
}

// Fills `shown` with the graph as the plug-in may see it, and `hidden` with the nodes behind it.
absl::Status Hide(tf::GraphDef& graph, const Names& offered, tf::GraphDef& shown, Nodes& hidden) {
  const tf::FunctionLibraryDefinition ops(tf::OpRegistry::Global(), graph.library());
  for (tf::NodeDef& node : *graph.mutable_node()) {
    tf::NodeDef& copy = *shown.add_node();
    // The plug-in needs these two to tell a loop from a cycle.
    if (offered.count(node.name()) || node.op() == "Merge" || node.op() == "RefMerge" ||
        node.op() == "NextIteration" || node.op() == "RefNextIteration") {
      copy = node;
      continue;
    }
    const tf::OpDef* definition;
    tf::DataTypeVector inputs, outputs;
    TF_RETURN_IF_ERROR(ops.LookUpOpDef(node.op(), &definition));
    TF_RETURN_IF_ERROR(tf::InOutTypesForNode(node, *definition, &inputs, &outputs));
    copy.set_name(node.name());
    copy.set_op(kOpaque);
    copy.set_device(node.device());
    *copy.mutable_input() = node.input();
    tf::AddNodeAttr("Tin", tf::DataTypeSlice(inputs), &copy);
    tf::AddNodeAttr("Tout", tf::DataTypeSlice(outputs), &copy);
    hidden[node.name()] = &node;
  }
  return absl::OkStatus();
}

// Gives each ZenDNN node to our kernel, and turns the opaque nodes back.
absl::Status Reveal(tf::GraphDef& rewritten, Nodes& hidden) {
  for (tf::NodeDef& node : *rewritten.mutable_node()) {
    if (const auto found = hidden.find(node.name()); found != hidden.end()) {
      found->second->mutable_input()->Swap(node.mutable_input());
      node.Swap(found->second);
    } else if (KnownZenOp(node)) {
      tf::AddNodeAttr("_kernel", kLabel, &node);
    } else if (node.op()[0] == '_') {
      return absl::UnimplementedError("zentf made a " + node.op() + " that is not known to be right");
    }
  }
  return absl::OkStatus();
}

absl::Status Rewrite(void* optimizer, const TF_Buffer* input, const TF_GrapplerItem* item,
                     TF_Buffer* output) {
  tf::GraphDef graph, shown, rewritten;
  TF_RETURN_IF_ERROR(tf::BufferToMessage(input, &graph));
  const Names offered = NodesToOffer(graph);
  if (offered.empty()) return tf::MessageToBuffer(graph, output);

  Nodes hidden;
  TF_RETURN_IF_ERROR(Hide(graph, offered, shown, hidden));
  const tf::TF_BufferPtr before(TF_NewBuffer()), after(TF_NewBuffer());
  const tf::TF_StatusPtr status(TF_NewStatus());
  TF_RETURN_IF_ERROR(tf::MessageToBuffer(shown, before.get()));
  plugin_optimize(optimizer, before.get(), item, after.get(), status.get());
  TF_RETURN_IF_ERROR(tf::StatusFromTF_Status(status.get()));
  TF_RETURN_IF_ERROR(tf::BufferToMessage(after.get(), &rewritten));
  TF_RETURN_IF_ERROR(Reveal(rewritten, hidden));
  graph.mutable_node()->Swap(rewritten.mutable_node());
  return tf::MessageToBuffer(graph, output);
}

// After an error TensorFlow logs it, and keeps the graph as it was.
void Optimize(void* optimizer, const TF_Buffer* input, const TF_GrapplerItem* item,
              TF_Buffer* output, TF_Status* status) {
  tf::Set_TF_Status_from_Status(status, Rewrite(optimizer, input, item, output));
}

}  // namespace
}  // namespace guard

// TensorFlow looks this up in the library that it was told to load, and so finds ours first.
extern "C" __attribute__((visibility("default"))) void TF_InitGraph(
    TP_OptimizerRegistrationParams* params, TF_Status* status) {
  reinterpret_cast<decltype(&TF_InitGraph)>(dlsym(RTLD_NEXT, "TF_InitGraph"))(params, status);
  guard::plugin_optimize = params->optimizer->optimize_func;
  params->optimizer->optimize_func = guard::Optimize;
}
