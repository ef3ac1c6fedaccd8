// What the runtime's CHECK and LOG lines call. The wheel has the header but not the source, and
// its own copy is in libtensorflow_framework, which is 60 MB and does not load without AVX.
#include "xla/tsl/platform/logging.h"

#include <cstdlib>
#include <iostream>

namespace tsl::internal {

LogMessage::LogMessage(const char* file, int line, absl::LogSeverity severity)
    : fname_(file), line_(line), severity_(severity) {}

LogMessage::~LogMessage() { GenerateLogMessage(); }

void LogMessage::GenerateLogMessage() {
  std::cerr << absl::LogSeverityName(severity_) << " " << fname_ << ":" << line_ << ": " << str()
            << std::endl;
}

LogMessageFatal::LogMessageFatal(const char* file, int line)
    : LogMessage(file, line, absl::LogSeverity::kFatal) {}

LogMessageFatal::~LogMessageFatal() {
  GenerateLogMessage();
  std::abort();
}

// Spells a failed comparison as "Check failed: a == b (1 vs. 2)".
CheckOpMessageBuilder::CheckOpMessageBuilder(const char* expression)
    : stream_(new std::ostringstream) {
  *stream_ << "Check failed: " << expression << " (";
}

CheckOpMessageBuilder::~CheckOpMessageBuilder() { delete stream_; }

std::ostream* CheckOpMessageBuilder::ForVar2() { return &(*stream_ << " vs. "); }

std::string* CheckOpMessageBuilder::NewString() { return new std::string(stream_->str() + ")"); }

}  // namespace tsl::internal
