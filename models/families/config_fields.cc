#include "models/families/config_fields.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace npukit {

int64_t ReadLayerCount(const Settings& config, std::string_view key, int64_t fallback) {
  const int64_t layers = config.Size(key, fallback);
  if (layers <= kMaxLayers) return layers;
  config.Reject(key, absl::StrCat("the limit is ", kMaxLayers, " layers"));
  return 1;
}

int64_t ReadDivisor(const Settings& config, std::string_view key, int64_t fallback, int64_t total) {
  const int64_t count = config.Size(key, fallback);
  if (total % count == 0) return count;
  config.Reject(key,
                absl::StrCat(config.Has(key) ? "it" : absl::StrCat("its default of ", fallback),
                             " must divide ", total));
  return 1;
}

int64_t ReadLabelCount(const Settings& config) {
  const int64_t named = std::ssize(config.Child("id2label").json().keys());
  return named > 0 ? named : config.Size("num_labels", 2);
}

std::vector<int64_t> ReadSizes(const Settings& config, std::string_view key,
                               const std::vector<int64_t>& fallback, int64_t most) {
  constexpr size_t kMaxEntries = 64;
  std::vector<int64_t> sizes = config.Ints(key, fallback);
  if (!sizes.empty() && sizes.size() <= kMaxEntries && std::ranges::min(sizes) >= 1 &&
      std::ranges::max(sizes) <= most) {
    return sizes;
  }
  config.Reject(key, absl::StrCat("it must hold 1 to ", kMaxEntries, " sizes from 1 to ", most));
  return fallback;
}

Norm ReadLayerNorm(const Settings& config, double epsilon) {
  return {.kind = Norm::Kind::kLayer,
          .epsilon = ReadEpsilon(config, "layer_norm_eps", epsilon),
          .bias = true};
}

double ReadEpsilon(const Settings& config, std::string_view key, double fallback) {
  const double epsilon = config.Float(key, fallback);
  if (epsilon < 0) config.Reject(key, "it must not be negative");
  return epsilon;
}

Activation ParseActivation(const Settings& config, std::string_view key, std::string_view name) {
  using enum Activation;
  constexpr std::array<std::pair<std::string_view, Activation>, 14> kNames = {
      {{"silu", kSilu},
       {"swish", kSilu},
       {"relu", kRelu},
       {"gelu", kGelu},
       {"gelu_python", kGelu},
       {"gelu_new", kGeluTanh},
       {"gelu_fast", kGeluTanh},
       {"gelu_accurate", kGeluTanh},
       {"gelu_pytorch_tanh", kGeluTanh},
       {"gelu_python_tanh", kGeluTanh},
       {"quick_gelu", kQuickGelu},
       {"tanh", kTanh},
       {"sigmoid", kSigmoid},
       {"linear", kNone}}};
  for (const auto& [known, activation] : kNames) {
    if (known == name) return activation;
  }
  config.Reject(key,
                "only silu, relu, gelu and its approximations, tanh and sigmoid are implemented");
  return kNone;
}

Activation ReadActivation(const Settings& config, std::string_view key, std::string_view fallback) {
  return ParseActivation(config, key, config.String(key, fallback));
}

void ReadSlidingLayers(const Settings& config, int64_t window,
                       const std::function<bool(int64_t layer)>& by_default, ModelSpec& spec) {
  std::vector<Layer>& layers = spec.decoder.layers;
  const std::vector<std::string> types = config.Strings("layer_types");
  if (config.Has("layer_types") && types.size() != layers.size()) {
    config.Reject("layer_types",
                  absl::StrCat("it must have an entry for each of the ", layers.size(), " layers"));
    return;
  }
  for (int64_t i = 0; i < std::ssize(layers); ++i) {
    const bool sliding = types.empty() ? by_default(i) : types[i] == "sliding_attention";
    if (!types.empty() && !sliding && types[i] != "full_attention") {
      config.Reject(
          "layer_types",
          absl::StrCat(types[i], " is not implemented, only full_attention and sliding_attention"));
    }
    layers[i].mixer.As<Attention>().window = sliding ? window : 0;
  }
}

std::string FirstStored(const Checkpoint& checkpoint, std::initializer_list<std::string> modules) {
  for (const std::string& module : modules) {
    if (checkpoint.Has(module + ".weight")) return module;
  }
  return *modules.begin();
}

void NameHead(const Checkpoint& checkpoint, bool tied, ModelSpec& spec, std::string_view module) {
  std::string& table = spec.decoder.tokens.name;
  const std::string head = absl::StrCat(
      checkpoint.FindPrefix(
          {absl::StrCat(module, ".weight"), absl::StrCat(module, ".weight_packed")}, ""),
      module);
  if (tied) table = FirstStored(checkpoint, {table, head});
  const bool is_own = !tied || (checkpoint.Has(head + ".weight") &&
                                !checkpoint.SameValues(head + ".weight", table + ".weight"));
  spec.head.name = head;
  spec.head.tied = !is_own;
}

Attention BiasedAttention(const std::string& module, int64_t hidden, int64_t heads) {
  const auto projection = [&](const char* name) {
    return Projection{module + name, hidden, hidden, true};
  };
  const int64_t head_dim = hidden / heads;
  return {.q = projection(".q_proj"),
          .k = projection(".k_proj"),
          .v = projection(".v_proj"),
          .o = projection(".out_proj"),
          .heads = heads,
          .kv_heads = heads,
          .head_dim = head_dim,
          .scale = 1 / std::sqrt(head_dim)};
}

Attention BertAttention(const std::string& module, const std::string& output, int64_t hidden,
                        int64_t heads) {
  Attention attention = BiasedAttention(module, hidden, heads);
  attention.q.name = module + ".query";
  attention.k.name = module + ".key";
  attention.v.name = module + ".value";
  attention.o.name = output;
  return attention;
}

}  // namespace npukit
