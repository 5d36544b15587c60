#include "models/families/qwen_moe/qwen_experts.h"

#include <algorithm>
#include <string>
#include <vector>

#include "models/families/llama/llama_like.h"

namespace npukit {

void ReadQwenExperts(const Settings& config, const QwenExperts& defaults, ModelSpec& spec) {
  if (config.json()["num_experts"] == Json(0)) return;
  const ExpertCounts counts = ReadExpertCounts(config, defaults.counts);
  const std::vector<int64_t> dense_layers = config.Ints("mlp_only_layers");
  const int64_t step = config.Size("decoder_sparse_step", 1);
  for (int64_t i = 0; i < std::ssize(spec.decoder.layers); ++i) {
    if ((i + 1) % step != 0 || std::ranges::count(dense_layers, i) > 0) continue;
    Layer& layer = spec.decoder.layers[i];
    const std::string module = RootOf(layer) + "mlp.";
    const FeedForward& dense = layer.feed_forward.As<FeedForward>();
    Experts experts =
        MakeExperts(module, counts, dense, config.Size("moe_intermediate_size", defaults.width));
    experts.router.normalized = config.Bool("norm_topk_prob", defaults.normalized);
    if (defaults.shared_width > 0) {
      experts.shared =
          MakeSharedExpert(module + "shared_expert.", dense,
                           config.Size("shared_expert_intermediate_size", defaults.shared_width));
      experts.shared_gate = {module + "shared_expert_gate", spec.decoder.hidden, 1};
    }
    layer.feed_forward = experts;
  }
}

}  // namespace npukit
