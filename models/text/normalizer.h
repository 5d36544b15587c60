#ifndef NPUKIT_MODELS_TEXT_NORMALIZER_H_
#define NPUKIT_MODELS_TEXT_NORMALIZER_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/text/offsets.h"
#include "sdk/base/json.h"

namespace npukit::text {

// The `normalizer` of tokenizer.json: it rewrites text before the text is split.
class Normalizer {
 public:
  using Step = std::function<absl::StatusOr<AlignedText>(const AlignedText&)>;

  static absl::StatusOr<Normalizer> Read(const Json& stage, std::string_view source);

  absl::StatusOr<AlignedText> Apply(AlignedText text) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_NORMALIZER_H_
