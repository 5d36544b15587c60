#ifndef NPUKIT_MODELS_TEXT_POST_PROCESSOR_H_
#define NPUKIT_MODELS_TEXT_POST_PROCESSOR_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit::text {

// The `post_processor` of tokenizer.json: the ids that go around a single text.
struct PostProcessor {
  static absl::StatusOr<PostProcessor> Read(const Json& stage, std::string_view source);

  std::vector<int32_t> before;
  std::vector<int32_t> after;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_POST_PROCESSOR_H_
