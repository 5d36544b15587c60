#include "sdk/serving/policy.h"

#include <algorithm>

#include "sdk/base/status.h"

namespace npukit::serving {

absl::Status Policy::Validate() const {
  if (token_budget < 0 || token_budget > INT32_MAX)
    return InvalidArgument("--max-num-batched-tokens is ", token_budget, "; it must be from 1 to ",
                           INT32_MAX);
  if (prefix_cache_tokens < 0)
    return InvalidArgument("--prefix-cache-tokens is ", prefix_cache_tokens,
                           "; it must be 0 or more");
  return absl::OkStatus();
}

absl::StatusOr<SchedulerOptions> ScheduleFor(const LoadedDecoder& model, const LoadedDecoder* draft,
                                             const Policy& policy) {
  NPUKIT_RETURN_IF_ERROR(policy.Validate());
  const CacheGeometry& geometry = model.decoder->geometry();
  if (draft != nullptr) {
    const CacheGeometry& other = draft->decoder->geometry();
    if (model.graphs.speculative_tokens() == 0)
      return InvalidArgument("a draft model needs `speculative_tokens`");
    if (!draft->graphs.why_no_speculation().empty())
      return Unsupported("the draft model cannot propose tokens: ",
                         draft->graphs.why_no_speculation());
    if (other.num_blocks > 0 && geometry.num_blocks == 0)
      return Unsupported(
          "a draft model with full attention cannot serve a model whose layers all slide");
    if (other.slots < geometry.slots || other.max_seq_len < geometry.max_seq_len ||
        other.block_size != geometry.block_size ||
        (other.num_blocks > 0 && other.num_blocks < geometry.num_blocks)) {
      return InvalidArgument(
          "the draft model needs the main model's kvcache_block_size, and at least its batch_size, "
          "max_seq_len and "
          "kvcache_num_blocks");
    }
  }
  return SchedulerOptions{.geometry = geometry,
                          .token_budget = policy.token_budget,
                          .prefill_graphs = model.graphs.prefills(),
                          .prefix_cache_tokens = model.graphs.why_no_prefix_caching().empty()
                                                     ? policy.prefix_cache_tokens
                                                     : 0,
                          .recompute_length = model.decoder->recompute_length()};
}

std::vector<std::string> FeaturesTurnedOff(const LoadedDecoder& model, const Policy& policy) {
  std::vector<std::string> notes;
  if (policy.prefix_cache_tokens > 0 && !model.graphs.why_no_prefix_caching().empty())
    notes.push_back("prefix caching is off: " + model.graphs.why_no_prefix_caching());
  if (!model.graphs.why_no_mixed_steps().empty())
    notes.push_back("prefill and decode take separate runs: " + model.graphs.why_no_mixed_steps());
  if (policy.device_sampling &&
      std::ranges::count(model.decoder->device().info().features, "top_k") == 0)
    notes.emplace_back("all logits are copied to the host: the device lacks the feature `top_k`");
  return notes;
}

}  // namespace npukit::serving
