// For each line of input, runs the model for a moment and prints its median time and a checksum.
#define EIGEN_USE_THREADS

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "model.h"
#include "unsupported/Eigen/CXX11/Tensor"

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int main(int, char** arguments) {
  Eigen::ThreadPool pool(std::stoi(arguments[1]));
  Eigen::ThreadPoolDevice device(&pool, pool.NumThreads());
  Model model;
  model.set_thread_pool(&device);
  for (int i = 0; i < model.arg0_count(); ++i) model.arg0_data()[i] = i % 101 / 50.0f - 1;

  for (double seconds; std::cin >> seconds;) {
    std::vector<double> times;
    for (const double end = Now() + seconds; times.size() < 3 || Now() < end;) {
      const double start = Now();
      if (!model.Run()) return 1;
      times.push_back(Now() - start);
    }
    std::sort(times.begin(), times.end());
    double checksum = 0;
    for (int i = 0; i < model.result0_count(); ++i) checksum += std::abs(model.result0_data()[i]);
    std::cout << times[times.size() / 2] << " " << checksum << std::endl;
  }
}
