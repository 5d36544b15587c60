#include "models/families/expert_fields.h"

#include "absl/strings/str_cat.h"

namespace npukit {

ExpertCounts ReadExpertCounts(const Settings& config, ExpertCounts defaults,
                              std::string_view choices_key) {
  int64_t experts = 0;
  for (const char* key : {"num_local_experts", "num_experts", "n_routed_experts"}) {
    if (!config.Has(key)) continue;
    const int64_t count = config.Size(key);
    if (count > kMaxExperts) config.Reject(key, absl::StrCat("the limit is ", kMaxExperts));
    if (experts > 0 && count != experts)
      config.Reject(key, absl::StrCat("another key says that there are ", experts, " experts"));
    experts = count;
  }
  if (experts == 0) experts = defaults.experts > 0 ? defaults.experts : config.Size("num_experts");
  const int64_t choices =
      defaults.choices > 0 ? config.Size(choices_key, defaults.choices) : config.Size(choices_key);
  if (choices > experts)
    config.Reject(choices_key, absl::StrCat("there are only ", experts, " experts"));
  return {experts, choices};
}

Experts MakeExperts(const std::string& module, ExpertCounts counts, const FeedForward& each,
                    int64_t width) {
  const int64_t hidden = each.up.inputs;
  const std::string prefix = module + "experts.";
  const auto expansion = [&](const char* suffix, int64_t part) {
    return ExpertProjection{counts.experts,          hidden, width, prefix, suffix,
                            prefix + "gate_up_proj", 2,      part};
  };
  return {
      .router = {.scores = {module + "gate", hidden, counts.experts}, .choices = counts.choices},
      .gate = expansion(".gate_proj", 0),
      .up = expansion(".up_proj", 1),
      .down = {counts.experts, width, hidden, prefix, ".down_proj", prefix + "down_proj"},
      .activation = each.activation};
}

FeedForward MakeSharedExpert(const std::string& module, const FeedForward& like, int64_t width) {
  const int64_t hidden = like.up.inputs;
  return {.gate = {module + "gate_proj", hidden, width},
          .up = {module + "up_proj", hidden, width},
          .down = {module + "down_proj", width, hidden},
          .activation = like.activation};
}

}  // namespace npukit
