// The files that one command writes.
#ifndef NPUKIT_TOOLS_CLI_OUTPUT_FILES_H_
#define NPUKIT_TOOLS_CLI_OUTPUT_FILES_H_

#include <initializer_list>
#include <string>
#include <utility>

#include "absl/status/status.h"

namespace npukit {

// Fails now if one of them cannot be written later. An empty path stands for no file, here and
// below.
absl::Status CheckOutputs(std::initializer_list<std::string> paths);

// Takes paths and contents. All are written before any takes its place.
absl::Status WriteOutputs(std::initializer_list<std::pair<std::string, std::string>> files);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_OUTPUT_FILES_H_
