// Runs export_model.py's model through the C interface, and prints its result.
#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/c_api.h"

static void check(TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

int main(void) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  const char* tag = "serve";
  TF_Session* session =
      TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, "model", &tag, 1, graph, NULL, status);
  check(status);

  const int64_t shape[] = {2, 8, 8, 3};
  TF_Tensor *x = TF_AllocateTensor(TF_FLOAT, shape, 4, 2 * 8 * 8 * 3 * sizeof(float)), *y;
  if (fread(TF_TensorData(x), TF_TensorByteSize(x), 1, fopen("x.bin", "rb")) != 1) return 1;
  TF_Output feed = {TF_GraphOperationByName(graph, "serving_default_x"), 0};
  TF_Output fetch = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  TF_SessionRun(session, NULL, &feed, &x, 1, &fetch, &y, 1, NULL, 0, NULL, status);
  check(status);
  for (int i = 0; i < TF_TensorElementCount(y); ++i) printf("%f\n", ((float*)TF_TensorData(y))[i]);
  return 0;
}
