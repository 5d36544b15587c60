#include "models/text/steps.h"

#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit::text {
namespace {

constexpr size_t kMaxSteps = 256;

// The most that a real step grows a text is 11 times, which NFKD can.
constexpr size_t kMaxGrowth = 64;
constexpr size_t kGrowthAllowance = 4096;

}  // namespace

absl::StatusOr<std::vector<Settings>> ReadSteps(const Json& stage, std::string_view list_key,
                                                std::string_view source) {
  std::vector<Settings> steps;
  if (stage.is_null()) return steps;
  if (!stage.is_object()) return InvalidArgument(source, " must be an object or null");
  if (stage["type"].as_string() != "Sequence") {
    steps.emplace_back(stage, std::string(source));
    return steps;
  }
  if (!stage[list_key].is_array()) {
    return InvalidArgument(source, ": a Sequence needs the list `", list_key, "`");
  }
  for (const Json& item : stage[list_key].items()) {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Settings> inner, ReadSteps(item, list_key, source));
    steps.insert(steps.end(), inner.begin(), inner.end());
    if (steps.size() > kMaxSteps) {
      return InvalidArgument(source, " has more than ", kMaxSteps, " steps");
    }
  }
  return steps;
}

absl::Status CheckGrowth(std::string_view stage, size_t before, size_t after) {
  if (after <= (before * kMaxGrowth) + kGrowthAllowance) return absl::OkStatus();
  return InvalidArgument("the tokenizer's ", stage, " makes the text more than ", kMaxGrowth,
                         " times as long");
}

Metaspace Metaspace::Read(const Settings& step) {
  Metaspace result = {.replacement = step.String("replacement")};
  if (CountCharacters(result.replacement) != 1) step.Reject("replacement", "give one character");
  const std::string scheme = step.String("prepend_scheme", "always");
  if (scheme == "never" || !step.Bool("add_prefix_space", true)) {
    result.prepend = Prepend::kNever;
  } else if (scheme == "first") {
    result.prepend = Prepend::kFirst;
  } else if (scheme != "always") {
    step.Reject("prepend_scheme", "use always, first or never");
  }
  return result;
}

}  // namespace npukit::text
