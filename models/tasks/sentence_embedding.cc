#include "models/tasks/sentence_embedding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "models/text/unicode.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"

namespace npukit::tasks {

namespace {

using Stage = std::function<void(std::vector<float>&)>;

// Each mode, and the switch that older files have for it, in the order that results are joined.
constexpr auto kPoolings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cls", "pooling_mode_cls_token"},
    {"max", "pooling_mode_max_tokens"},
    {"mean", "pooling_mode_mean_tokens"},
    {"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"},
    {"weightedmean", "pooling_mode_weightedmean_tokens"},
    {"lasttoken", "pooling_mode_lasttoken"},
});

std::string LastName(const std::string& dotted) { return dotted.substr(dotted.rfind('.') + 1); }

absl::StatusOr<std::vector<std::string>> ReadPoolings(const std::string& folder, bool has_prompt) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, Settings::Load(JoinPath(folder, "config.json")));
  if (has_prompt) config.Require("include_prompt", true);
  std::vector<std::string> modes = config.Strings("pooling_mode");
  for (const auto& [mode, key] : kPoolings) {
    if (!config.Has("pooling_mode") && config.Bool(key, mode == "mean")) modes.emplace_back(mode);
  }
  const auto is_known = [](const std::string& mode) {
    return std::ranges::any_of(kPoolings, [&](const auto& each) { return each.first == mode; });
  };
  if (modes.empty() || !std::ranges::all_of(modes, is_known))
    config.Reject("pooling_mode",
                  "it must be cls, max, mean, mean_sqrt_len_tokens, weightedmean or lasttoken");
  NPUKIT_RETURN_IF_ERROR(config.status());
  return modes;
}

// `width` becomes that of the layer's result.
absl::StatusOr<Stage> ReadDense(const std::string& folder, int64_t& width) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, Settings::Load(JoinPath(folder, "config.json")));
  const std::string activation = LastName(config.String("activation_function", "Tanh"));
  if (activation != "Tanh" && activation != "Identity")
    config.Reject("activation_function", "it must be Tanh or Identity");
  config.Require("use_residual", false);
  const int64_t inputs = std::exchange(width, config.Size("out_features"));
  NPUKIT_RETURN_IF_ERROR(config.status());
  NPUKIT_ASSIGN_OR_RETURN(TensorMap tensors,
                          LoadSafetensors(JoinPath(folder, "model.safetensors")));
  const Tensor& weight = tensors["linear.weight"];
  if (weight.shape() != Shape{width, inputs} ||
      (tensors.contains("linear.bias") && tensors["linear.bias"].shape() != Shape{width})) {
    return InvalidArgument(folder, ": linear.weight must be ", ToString(Shape{width, inputs}),
                           ", and its bias must fit it");
  }
  return
      [weight = weight.ToFloats(), tanh = activation == "Tanh",
       bias = tensors.contains("linear.bias") ? tensors["linear.bias"].ToFloats()
                                              : std::vector<float>(width)](std::vector<float>& x) {
        std::vector<float> y = bias;
        for (size_t row = 0; row < y.size(); ++row) {
          const double sum =
              std::inner_product(x.begin(), x.end(), &weight[row * x.size()], double{y[row]});
          y[row] = static_cast<float>(tanh ? std::tanh(sum) : sum);
        }
        x = std::move(y);
      };
}

void Normalize(std::vector<float>& x) {
  const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  for (float& value : x) value = static_cast<float>(value / std::max(norm, 1e-12));
}

double Pool(std::string_view mode, const std::vector<double>& values) {
  const double count = values.size();
  if (mode == "cls") return values.front();
  if (mode == "lasttoken") return values.back();
  if (mode == "max") return std::ranges::max(values);
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i)
    sum += values[i] * (mode == "weightedmean" ? i + 1 : 1);
  if (mode == "weightedmean") return sum / (count * (count + 1) / 2);
  return sum / (mode == "mean" ? count : std::sqrt(count));
}

}  // namespace

absl::StatusOr<std::optional<SentenceEmbedder>> SentenceEmbedder::Load(const std::string& folder,
                                                                       int64_t width) {
  const std::string path = JoinPath(folder, "modules.json");
  if (!IsFile(path)) return std::nullopt;
  NPUKIT_ASSIGN_OR_RETURN(const Json modules, Json::Load(path));
  NPUKIT_ASSIGN_OR_RETURN(const Settings input,
                          Settings::LoadOptional(JoinPath(folder, "sentence_bert_config.json")));
  NPUKIT_ASSIGN_OR_RETURN(const Settings tokenizer,
                          Settings::LoadOptional(JoinPath(folder, "tokenizer_config.json")));
  NPUKIT_ASSIGN_OR_RETURN(const Settings whole, Settings::LoadOptional(JoinPath(
                                                    folder, "config_sentence_transformers.json")));
  SentenceEmbedder embedder;
  const double stated = tokenizer.json()["model_max_length"].as_double();
  embedder.max_tokens_ = input.Size("max_seq_length", stated >= 1 && stated < Settings::kMaxSize
                                                          ? static_cast<int64_t>(stated)
                                                          : Settings::kMaxSize);
  embedder.lower_case_ = input.Bool("do_lower_case", false);
  if (whole.Has("default_prompt_name"))
    embedder.prompt_ = whole.Child("prompts").String(whole.String("default_prompt_name"));
  NPUKIT_RETURN_IF_ERROR(input.status());
  NPUKIT_RETURN_IF_ERROR(whole.status());
  for (size_t i = 0; i < modules.size(); ++i) {
    const std::string type = LastName(modules.at(i)["type"].as_string());
    const std::string& place = modules.at(i)["path"].as_string();
    const bool is_inside = IsContainedPath(place);
    if (i == 1 && type == "Pooling" && is_inside) {
      NPUKIT_ASSIGN_OR_RETURN(embedder.poolings_,
                              ReadPoolings(JoinPath(folder, place), !embedder.prompt_.empty()));
      width *= std::ssize(embedder.poolings_);
    } else if (i > 1 && type == "Dense" && is_inside) {
      NPUKIT_ASSIGN_OR_RETURN(embedder.stages_.emplace_back(),
                              ReadDense(JoinPath(folder, place), width));
    } else if (i > 1 && type == "Normalize") {
      embedder.stages_.emplace_back(Normalize);
    } else if (i > 0 || type != "Transformer") {
      return Unsupported(path, ": module ", i, ", \"", type,
                         "\", is not implemented; there must be a Transformer, a Pooling, and then "
                         "any of Dense and Normalize");
    }
  }
  if (embedder.poolings_.empty()) return std::nullopt;
  return embedder;
}

std::string SentenceEmbedder::Prepare(std::string_view text) const {
  const std::string whole = absl::StrCat(prompt_, text);
  const std::string_view stripped = absl::StripAsciiWhitespace(whole);
  return lower_case_ ? text::ToLowercase(stripped) : std::string(stripped);
}

Tensor SentenceEmbedder::Embed(const Tensor& states) const {
  const std::vector<float> values = states.ToFloats();
  std::vector<float> embedding;
  std::vector<double> column(states.dim(0));
  for (const std::string& mode : poolings_) {
    for (int64_t channel = 0; channel < states.dim(1); ++channel) {
      for (int64_t t = 0; t < states.dim(0); ++t) column[t] = values[t * states.dim(1) + channel];
      embedding.push_back(static_cast<float>(Pool(mode, column)));
    }
  }
  for (const Stage& stage : stages_) stage(embedding);
  return Tensor::FromFloats({std::ssize(embedding)}, embedding);
}

}  // namespace npukit::tasks
