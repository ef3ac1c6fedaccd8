// Runs export_model.py's model through the C++ interface, with the plug-in that an argument names.
// It prints the result, and on standard error the ops that ran.
#include <fstream>
#include <iostream>

#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/cc/saved_model/loader.h"

int main(int count, char** arguments) {
  if (count > 1) {
    TF_Status* status = TF_NewStatus();
    TF_LoadPluggableDeviceLibrary(arguments[1], status);
    if (TF_GetCode(status) != TF_OK) return std::cerr << TF_Message(status), 1;
  }
  tensorflow::SavedModelBundle model;
  if (auto status = LoadSavedModel({}, {}, "model", {"serve"}, &model); !status.ok()) {
    return std::cerr << status.message(), 1;
  }
  tensorflow::Tensor x(tensorflow::DT_FLOAT, {2, 8, 8, 3});
  std::ifstream("x.bin").read(static_cast<char*>(x.data()), x.TotalBytes());

  tensorflow::RunOptions options;
  options.set_output_partition_graphs(true);
  tensorflow::RunMetadata metadata;
  std::vector<tensorflow::Tensor> y;
  auto status = model.session->Run(options, {{"serving_default_x:0", x}}, {"StatefulPartitionedCall:0"}, {}, &y, &metadata);
  if (!status.ok()) return std::cerr << status.message(), 1;
  for (int i = 0; i < y[0].NumElements(); ++i) std::cout << y[0].flat<float>()(i) << "\n";
  for (const auto& graph : metadata.partition_graphs()) {
    for (const auto& node : graph.node()) std::cerr << "op " << node.op() << "\n";
  }
}
