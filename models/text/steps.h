#ifndef NPUKIT_MODELS_TEXT_STEPS_H_
#define NPUKIT_MODELS_TEXT_STEPS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/base/settings.h"

namespace npukit::text {

// The steps of one stage of tokenizer.json, such as its normalizer, in order. A null stage has
// none, and a Sequence has those of its member `list_key`. `source` names the stage in errors.
absl::StatusOr<std::vector<Settings>> ReadSteps(const Json& stage, std::string_view list_key,
                                                std::string_view source);

// An error if the steps of `stage` have grown a text of `before` bytes past the limit. Each step
// could double it, so a few dozen would exhaust memory.
absl::Status CheckGrowth(std::string_view stage, size_t before, size_t after);

// What a Metaspace step, of the pre-tokenizer or the decoder, puts in the place of a space.
struct Metaspace {
  enum class Prepend : uint8_t { kAlways, kFirst, kNever };

  static Metaspace Read(const Settings& step);

  std::string replacement;
  Prepend prepend = Prepend::kAlways;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_STEPS_H_
