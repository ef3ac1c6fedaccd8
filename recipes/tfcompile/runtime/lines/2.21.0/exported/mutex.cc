// A generated header waits on an absl::Mutex. In a program compiled without NDEBUG, its destructor
// calls this, which conda's abseil lacks: that is a release build, with nothing to clean up.
#undef NDEBUG
#include "absl/synchronization/mutex.h"

void absl::Mutex::Dtor() {}
