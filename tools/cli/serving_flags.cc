#include "tools/cli/serving_flags.h"

#include "models/hub/progress_bar.h"
#include "sdk/base/status.h"

namespace npukit {

void ServingFlags::Declare(Flags& flags) {
  flags.Group("Scheduling");
  flags.Add("--max-num-batched-tokens", &policy_.token_budget,
            "The most tokens in a step (default: every running sequence, and one chunk)");
  flags.Add("--no-prefix-caching", &no_prefix_caching_,
            "Never share the blocks of a common prefix");
  flags.Add("--prefix-cache-tokens", &policy_.prefix_cache_tokens,
            "The most tokens that stay cached after their requests");
  flags.Add("--host-sampling", &host_sampling_,
            "Copy all logits to the host, and pick no candidates on the device");
  flags.Add("--draft-model", &draft_,
            "With --speculative-tokens: the model that proposes them (default: n-gram lookup)");
}

absl::StatusOr<serving::Policy> ServingFlags::GetPolicy() const {
  NPUKIT_RETURN_IF_ERROR(policy_.Validate());
  return serving::Policy{policy_.token_budget, no_prefix_caching_ ? 0 : policy_.prefix_cache_tokens,
                         !host_sampling_};
}

absl::StatusOr<std::optional<ModelSource>> ServingFlags::OpenDraft(HubOptions hub) const {
  if (draft_.empty()) return std::nullopt;
  hub.progress = MakeProgressBar();
  return WithContext(ModelSource::Open(draft_, hub), "--draft-model");
}

}  // namespace npukit
