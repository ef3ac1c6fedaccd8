// What ZenDNN is known to compute as TensorFlow does. Anything that is not listed here stays
// TensorFlow's. Add to it only what tests/integration/test_zentf.py passes, on every line.
//
// Among what is left out:
//   fused activations   ReLU turns NaN into 0, and LeakyRelu loses its slope
//   a fused Pad         crashes when the convolution has explicit padding too
//   Softmax             differs on NaN and infinity
//   grouped embeddings  crash on a CPU without AVX-512
//   bfloat16 tensors    need AVX-512, and have not been compared
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow/core/framework/node_def.pb.h"
#include "tensorflow/core/framework/tensor.h"

namespace guard {

namespace tf = tensorflow;

// The kernel label that gives a ZenDNN node to kernel.cc.
inline constexpr char kLabel[] = "guarded";

enum class Kind { kConvolution, kDepthwise, kProduct, kBatchProduct, kPooling };

struct Op {
  const char* name;       // TensorFlow's
  const char* plain;      // ZenDNN's
  const char* with_bias;  // ZenDNN's, with a fused BiasAdd; or null
  Kind kind;
};

inline constexpr Op kOps[] = {
    {"Conv2D", "_ZenConv2D", "_ZenFusedConv2D", Kind::kConvolution},
    {"DepthwiseConv2dNative", "_ZenDepthwiseConv2dNative", "_ZenFusedDepthwiseConv2dNative",
     Kind::kDepthwise},
    {"MatMul", "_ZenMatMul", "_ZenFusedMatMul", Kind::kProduct},
    {"BatchMatMulV2", "_ZenBatchMatMulV2", nullptr, Kind::kBatchProduct},
    {"MaxPool", "_ZenMaxPool", nullptr, Kind::kPooling},
    {"AvgPool", "_ZenAvgPool", nullptr, Kind::kPooling},
};

// An attribute. One that is absent reads as zero, false or empty.
inline const tf::AttrValue& Attr(const tf::NodeDef& node, const char* name) {
  const auto found = node.attr().find(name);
  return found == node.attr().end() ? tf::AttrValue::default_instance() : found->second;
}

// One of the four numbers of strides, dilations or ksize.
inline int64_t Along(const tf::NodeDef& node, const char* name, int axis) {
  const auto& numbers = Attr(node, name).list();
  return numbers.i_size() == 4 ? numbers.i(axis) : numbers.i_size() == 0 ? 1 : 0;
}

inline bool IsChannelsLast(const tf::NodeDef& node) {
  const std::string& format = Attr(node, "data_format").s();
  return format.empty() || format == "NHWC";
}

inline bool HasKnownWindow(const tf::NodeDef& node) {
  for (const char* name : {"strides", "dilations", "ksize"}) {
    if (Along(node, name, 0) != 1 || Along(node, name, 3) != 1) return false;
    if (Along(node, name, 1) < 1 || Along(node, name, 2) < 1) return false;
  }
  const std::string& padding = Attr(node, "padding").s();
  return IsChannelsLast(node) && (padding == "VALID" || padding == "SAME");
}

inline bool HasKnownAttributes(const tf::NodeDef& node, Kind kind) {
  switch (kind) {
    case Kind::kConvolution:
    case Kind::kPooling:
      return HasKnownWindow(node);
    case Kind::kDepthwise:
      return HasKnownWindow(node) && Along(node, "strides", 1) == Along(node, "strides", 2) &&
             Along(node, "dilations", 1) == 1 && Along(node, "dilations", 2) == 1;
    case Kind::kProduct:
    case Kind::kBatchProduct:
      return true;
  }
}

// The entry for a node of TensorFlow's that ZenDNN may take, or null.
inline const Op* KnownOp(const tf::NodeDef& node) {
  if (Attr(node, "T").type() != tf::DT_FLOAT) return nullptr;
  for (const Op& op : kOps) {
    if (node.op() == op.name) return HasKnownAttributes(node, op.kind) ? &op : nullptr;
  }
  return nullptr;
}

// The entry for a node of ZenDNN's, or null.
inline const Op* KnownZenOp(const tf::NodeDef& node) {
  const auto& fused = Attr(node, "fused_ops").list();
  const bool has_bias = fused.s_size() == 1 && fused.s(0) == "BiasAdd";
  for (const Op& op : kOps) {
    if (node.op() == op.plain || (has_bias && op.with_bias && node.op() == op.with_bias)) {
      return HasKnownAttributes(node, op.kind) ? &op : nullptr;
    }
  }
  return nullptr;
}

// ZenDNN fails on an empty tensor, and counts in 32 bits.
inline bool IsKnownSize(double elements) {
  return elements > 0 && elements <= std::numeric_limits<int32_t>::max();
}

// The number of channels that a node gives for these inputs, or 0 if their shapes are not known to
// be right. A batch product is asked about as kernel.cc folds it, to three dimensions.
inline int64_t KnownChannels(const tf::NodeDef& node, Kind kind, const tf::Tensor& x,
                             const tf::Tensor& y) {
  if (kind == Kind::kProduct || kind == Kind::kBatchProduct) {
    const int rank = kind == Kind::kProduct ? 2 : 3;
    if (x.dims() != rank || y.dims() != rank) return 0;
    if (rank == 3 && x.dim_size(0) != y.dim_size(0)) return 0;
    const int flip_x = Attr(node, rank == 2 ? "transpose_a" : "adj_x").b();
    const int flip_y = Attr(node, rank == 2 ? "transpose_b" : "adj_y").b();
    const bool fit = x.dim_size(rank - 1 - flip_x) == y.dim_size(rank - 2 + flip_y);
    const int64_t columns = y.dim_size(rank - 1 - flip_y);
    const double rows = x.NumElements() / x.dim_size(rank - 1 - flip_x);
    return fit && IsKnownSize(rows * columns) ? columns : 0;
  }
  if (x.dims() != 4 || y.dims() != 4) return 0;
  for (int axis : {1, 2}) {
    const int64_t size = kind == Kind::kPooling ? Along(node, "ksize", axis) : y.dim_size(axis - 1);
    const int64_t span = (size - 1) * Along(node, "dilations", axis) + 1;
    if (span > x.dim_size(axis) && Attr(node, "padding").s() == "VALID") return 0;
  }
  if (kind == Kind::kPooling) return x.dim_size(3);
  if (x.dim_size(3) != y.dim_size(2)) return 0;  // a grouped convolution hangs
  const int64_t channels = y.dim_size(3) * (kind == Kind::kDepthwise ? y.dim_size(2) : 1);
  const double pixels = x.NumElements() / x.dim_size(3);
  return IsKnownSize(pixels * channels) ? channels : 0;
}

// Whether ZenDNN may compute a node on these inputs: the operands, and then any bias.
inline bool HasKnownShapes(const tf::NodeDef& node, Kind kind,
                           const std::vector<tf::Tensor>& inputs) {
  for (const tf::Tensor& input : inputs) {
    if (!IsKnownSize(input.NumElements())) return false;
  }
  const tf::Tensor& x = inputs[0];
  const int64_t channels = KnownChannels(node, kind, x, kind == Kind::kPooling ? x : inputs[1]);
  if (channels == 0 || inputs.size() < 3) return channels != 0;
  const tf::Tensor& bias = inputs[2];
  return bias.dims() >= 1 && bias.dims() <= x.dims() && bias.NumElements() == channels &&
         bias.dim_size(bias.dims() - 1) == channels;
}

}  // namespace guard
