#include "tensorflow/c/tf_status.h"

// It needs TensorFlow's headers to compile, and its library to give 3.
extern "C" __attribute__((visibility("default"))) int code() {
  TF_Status* status = TF_NewStatus();
  TF_SetStatus(status, TF_INVALID_ARGUMENT, "stand-in");
  return TF_GetCode(status);
}
