// What the configs and checkpoints of mixtures of experts share. Errors go through the Settings.
#ifndef NPUKIT_MODELS_FAMILIES_EXPERT_FIELDS_H_
#define NPUKIT_MODELS_FAMILIES_EXPERT_FIELDS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "models/blocks/experts.h"
#include "sdk/base/settings.h"

namespace npukit {

inline constexpr int64_t kMaxExperts = 1 << 16;

struct ExpertCounts {
  int64_t experts = 0;

  // How many each token goes to.
  int64_t choices = 0;
};

// The count of experts goes by several names, which transformers takes for one another.
ExpertCounts ReadExpertCounts(const Settings& config, ExpertCounts defaults,
                              std::string_view choices_key = "num_experts_per_tok");

// Experts in the shape of `each` but `width` wide, named as in most checkpoints: under `module`
// stand `gate`, and either `experts.N.gate_proj` and so on or the fused `experts.gate_up_proj` and
// `experts.down_proj`.
Experts MakeExperts(const std::string& module, ExpertCounts counts, const FeedForward& each,
                    int64_t width);

// A feed-forward in the shape of `like` but `width` wide, with its projections under `module`.
FeedForward MakeSharedExpert(const std::string& module, const FeedForward& like, int64_t width);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_EXPERT_FIELDS_H_
