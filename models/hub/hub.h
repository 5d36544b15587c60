// Finds a checkpoint on disk or downloads it from the Hugging Face hub. Public API.
#ifndef NPUKIT_MODELS_HUB_HUB_H_
#define NPUKIT_MODELS_HUB_HUB_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace npukit {

// Called on the caller's thread with byte counts. A file's last call has `done == total`.
using HubProgress = std::function<void(std::string_view file, int64_t done, int64_t total)>;

struct HubOptions {
  // False fetches only the configs and the tokenizer.
  bool weights = true;
  HubProgress progress;
  // The wait before the first of four retries. It doubles each time.
  int64_t retry_delay_ms = 500;
};

// Returns an existing folder as it is. Otherwise `folder_or_id` is NAME or OWNER/NAME, with an
// optional @REVISION, and the result is its snapshot in the cache that huggingface_hub uses.
// Threads and processes may resolve the same model at once.
absl::StatusOr<std::string> ResolveModel(const std::string& folder_or_id,
                                         const HubOptions& options = {});

}  // namespace npukit

#endif  // NPUKIT_MODELS_HUB_HUB_H_
