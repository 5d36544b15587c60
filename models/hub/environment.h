// The environment variables that huggingface_hub reads, with its defaults.
#ifndef NPUKIT_MODELS_HUB_ENVIRONMENT_H_
#define NPUKIT_MODELS_HUB_ENVIRONMENT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace npukit::hub {

struct Environment {
  std::string endpoint;  // Without a final slash.
  std::string cache;
  std::string token;         // Empty if there is none.
  std::string certificates;  // Empty for libcurl's own.
  bool offline = false;
  bool withholds_token = false;
  int64_t stall_seconds = 0;  // How long a server may send nothing.
};

absl::StatusOr<Environment> ReadEnvironment();

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_ENVIRONMENT_H_
