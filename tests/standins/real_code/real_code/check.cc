// Runs upstream's Eigen kernels on the packaged TensorFlow's tensors, against plain loops.
#define EIGEN_USE_THREADS
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "dnnl.hpp"
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/kernels/cwise_ops.h"
#include "tensorflow/core/kernels/softmax_op_functor.h"
#if __has_include("tsl/framework/convolution/eigen_spatial_convolutions.h")  // 2.16
#include "tsl/framework/convolution/eigen_spatial_convolutions.h"
#else
#include "xla/tsl/framework/convolution/eigen_spatial_convolutions.h"
#endif

using tensorflow::Tensor;

// oneDNN's interface compiles. Its code is not in a wheel as source, and is not exported.
static_assert(sizeof(dnnl::convolution_forward::primitive_desc) > 0);

Tensor Filled(const tensorflow::TensorShape& shape) {
  Tensor tensor(tensorflow::DT_FLOAT, shape);
  for (int i = 0; i < tensor.NumElements(); ++i) tensor.flat<float>()(i) = std::sin(i * 0.7f);
  return tensor;
}

// Each of these gives its largest error.
double Convolution() {
  const int size = 11, depth = 19, filters = 37;
  const Tensor images = Filled({1, size, size, depth}), weights = Filled({3, 3, depth, filters});
  Tensor result = Filled({1, size - 2, size - 2, filters});
  const auto in = images.tensor<float, 4>(), kernel = weights.tensor<float, 4>();
  auto out = result.tensor<float, 4>();
  out = Eigen::SpatialConvolution(in, kernel, 1, 1, Eigen::PADDING_VALID);
  double error = 0;
  for (int y = 0; y < size - 2; ++y)
    for (int x = 0; x < size - 2; ++x)
      for (int filter = 0; filter < filters; ++filter) {
        double sum = 0;
        for (int i = 0; i < 9 * depth; ++i) {
          const int row = i / depth / 3, column = i / depth % 3, channel = i % depth;
          sum += in(0, y + row, x + column, channel) * kernel(row, column, channel, filter);
        }
        error = std::max(error, std::abs(sum - out(0, y, x, filter)));
      }
  return error;
}

double Softmax() {
  const Tensor logits = Filled({1, 101});
  Tensor result = Filled({1, 101});
  tensorflow::functor::SoftmaxEigenImpl<Eigen::DefaultDevice, float>::Compute(
      Eigen::DefaultDevice(), logits.matrix<float>(), result.matrix<float>(), false);
  double sum = 0, error = 0;
  for (int i = 0; i < 101; ++i) sum += std::exp(logits.flat<float>()(i));
  for (int i = 0; i < 101; ++i)
    error = std::max(error, std::abs(std::exp(logits.flat<float>()(i)) / sum / result.flat<float>()(i) - 1));
  return error;
}

double Erf() {
  const Tensor in = Filled({101});
  Tensor out = Filled({101});
  out.flat<float>() = in.flat<float>().unaryExpr(tensorflow::functor::erf<float>::func());
  double error = 0;
  for (int i = 0; i < 101; ++i)
    error = std::max<double>(error, std::abs(std::erf(in.flat<float>()(i)) - out.flat<float>()(i)));
  return error;
}

double Quantized() {
  Tensor in(tensorflow::DT_QINT32, {256}), out(tensorflow::DT_QINT8, {256});
  const auto wide = in.flat<Eigen::QInt32>();
  for (int i = 0; i < 256; ++i) in.flat<Eigen::QInt32>()(i) = i * 7 % 256 - 128;
  out.flat<Eigen::QInt8>() = wide.cwiseMax(wide.constant(-100)).cast<Eigen::QInt8>();
  int error = 0;
  for (int i = 0; i < 256; ++i)
    error = std::max(error, std::abs(std::max(wide(i).value, -100) - out.flat<Eigen::QInt8>()(i).value));
  return error;
}

int main() {
  std::printf("convolution %g\nsoftmax %g\nerf %g\nquantized %g\n", Convolution(), Softmax(), Erf(),
              Quantized());
}
