#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "conformance/cases/model_cases.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit::conformance {
namespace {

// The last batch is not full, and texts and waveforms are shorter than their graphs.
constexpr int64_t kRows = 3;
constexpr int64_t kBatchSize = 2;
constexpr int64_t kTokens = 45;
constexpr int64_t kMaxTokens = 48;
constexpr int64_t kSamples = 830;
constexpr int64_t kMaxSamples = 1000;

struct PassRecipe {
  const Architecture* architecture;
  DecoderOutput head;
  std::string variant;
  Json changes;
};

// The first row is padded on the right and, for a text, the second on the left.
Tensor Mask(int64_t length, bool is_text) {
  std::vector<int32_t> mask(kRows * length, 1);
  std::fill_n(&mask[length - length / 3], length / 3 + (is_text ? length / 4 : 0), 0);
  return Tensor::FromInts({kRows, length}, mask);
}

absl::StatusOr<TensorMap> Run(const PassRecipe& recipe, const Plugin& plugin, const Trial& trial) {
  const Architecture& architecture = *recipe.architecture;
  const bool is_text = architecture.kind == ModelKind::kTextEncoder;
  const bool is_waveform = architecture.model_type == "wav2vec2";
  CompileOptions options{.batch_size = kBatchSize, .output = recipe.head};
  if (is_text || is_waveform) options.max_seq_len = is_text ? kMaxTokens : kMaxSamples;
  if (architecture.kind == ModelKind::kVision) options.image_size = {37, 52};
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          CompileSeeded(architecture, recipe.changes, options, trial));
  NPUKIT_ASSIGN_OR_RETURN(
      TensorMap inputs,
      ExampleInputs(package, {.batch_size = kRows, .tokens = kTokens, .seed = trial.seed}));
  if (is_waveform) inputs["input_values"] = Slice(inputs["input_values"], 1, 0, kSamples);
  if (is_text || is_waveform)
    inputs["attention_mask"] = Mask(is_text ? kTokens : kSamples, is_text);
  NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, plugin));
  return model.Forward(inputs);
}

std::vector<PassRecipe> Recipes() {
  std::vector<PassRecipe> recipes;
  for (const Architecture& architecture : Architectures()) {
    std::set<DecoderOutput> heads;
    for (const HeadClass& each : architecture.heads) heads.insert(each.head);
    for (const DecoderOutput head : heads)
      recipes.push_back({&architecture, head, std::string(NameOf(head))});
  }
  const auto add = [&](std::string_view model_type, std::string variant, Json changes) {
    recipes.push_back({&*std::ranges::find(Architectures(), model_type, &Architecture::model_type),
                       DecoderOutput::kLogits, std::move(variant), std::move(changes)});
  };
  add("resnet", "basic_blocks", Json::Object({{"layer_type", "basic"}}));
  add("wav2vec2", "stable_layer_norm",
      Json::Object(
          {{"feat_extract_norm", "layer"}, {"do_stable_layer_norm", true}, {"conv_bias", true}}));
  std::ranges::stable_sort(recipes, {},
                           [](const PassRecipe& recipe) { return recipe.architecture->kind; });
  return recipes;
}

std::string FeatureOf(ModelKind kind) {
  if (kind == ModelKind::kTextEncoder) return "text_encoders";
  return kind == ModelKind::kVision ? "vision" : "audio";
}

}  // namespace

std::vector<Case> PassCases() {
  std::vector<Case> cases;
  for (const PassRecipe& recipe : Recipes()) {
    const std::string feature = FeatureOf(recipe.architecture->kind);
    cases.push_back(MakeModelCase(
        absl::StrCat("model/", feature, "/", recipe.architecture->model_type, "_", recipe.variant),
        feature,
        [recipe](const Plugin& device, const Trial& trial) { return Run(recipe, device, trial); }));
  }
  return cases;
}

}  // namespace npukit::conformance
