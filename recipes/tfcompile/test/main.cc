// Reads the model's input as floats from standard input, and writes its result to standard output.
#define EIGEN_USE_THREADS

#include <cstdio>

#include "model.h"
#include "unsupported/Eigen/CXX11/Tensor"

int main() {
  Eigen::ThreadPool pool(2);
  Eigen::ThreadPoolDevice device(&pool, pool.NumThreads());
  test::Model model;
  model.set_thread_pool(&device);
  if (std::fread(model.arg0_data(), model.arg0_size(), 1, stdin) != 1 || !model.Run()) return 1;
  return std::fwrite(model.result0_data(), model.result0_size(), 1, stdout) != 1;
}
