// Compares the runtime's kernels with plain loops, on seeded random shapes. Prints how many.
#include <cmath>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

#include "f32_kernels.h"

std::mt19937 random_bits(0);

int64_t Between(int low, int high) { return low + random_bits() % (high - low + 1); }

// Small whole numbers, whose sums are exact in any order.
std::vector<float> Numbers(int64_t count) {
  std::vector<float> numbers(count);
  for (float& number : numbers) number = Between(-4, 4);
  return numbers;
}

xla_aot::Workers Threads() {
  return {static_cast<int>(Between(1, 5)), [](int count, const std::function<void(int)>& task) {
            std::vector<std::thread> threads;
            for (int index = 0; index < count; ++index) threads.emplace_back(task, index);
            for (std::thread& thread : threads) thread.join();
          }};
}

bool MatMulIsRight(int most) {
  const int64_t rows = Between(0, most / 4), columns = Between(0, most), depth = Between(0, most);
  const std::vector<float> left = Numbers(rows * depth), right = Numbers(depth * columns);
  std::vector<float> out(rows * columns, NAN), expected(rows * columns);
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t j = 0; j < columns; ++j)
        expected[i * columns + j] += left[i * depth + k] * right[k * columns + j];
  xla_aot::MatMul(Threads(), out.data(), left.data(), right.data(), rows, columns, depth);
  return out == expected;
}

xla_aot::Axis RandomAxis() {
  return {Between(1, 12), Between(1, 4), Between(1, 9), Between(1, 3), Between(-1, 3), Between(1, 2)};
}

bool ConvolutionIsRight(int most) {
  const xla_aot::Axis y = RandomAxis(), x = RandomAxis();
  const int64_t batch = Between(1, 4), channels = Between(1, most), filters = Between(1, most);
  const std::vector<float> input = Numbers(batch * y.input * x.input * channels);
  const std::vector<float> kernel = Numbers(y.kernel * x.kernel * channels * filters);
  const int64_t pixels = batch * y.output * x.output;
  std::vector<float> out(pixels * filters, NAN), expected(pixels * filters);
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t tap = 0; tap < y.kernel * x.kernel; ++tap) {
      const int64_t row = pixel / x.output % y.output * y.stride - y.padding + tap / x.kernel * y.dilation;
      const int64_t column = pixel % x.output * x.stride - x.padding + tap % x.kernel * x.dilation;
      if (row < 0 || row >= y.input || column < 0 || column >= x.input) continue;
      const int64_t at = (pixel / x.output / y.output * y.input + row) * x.input + column;
      for (int64_t c = 0; c < channels; ++c)
        for (int64_t f = 0; f < filters; ++f)
          expected[pixel * filters + f] += input[at * channels + c] * kernel[(tap * channels + c) * filters + f];
    }
  }
  xla_aot::Conv2D(Threads(), out.data(), input.data(), kernel.data(), batch, y, x, channels, filters);
  return out == expected;
}

int main() {
  int right = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const bool large = trial % 10 == 0;  // several blocks, and work for several threads
    right += MatMulIsRight(large ? 900 : 40) + ConvolutionIsRight(large ? 300 : 20);
  }
  std::printf("%d of 400\n", right);
}
