#include "conformance/cases/model_recipes.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/strings/str_join.h"
#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/forward_runner.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/ir/op_set.h"

namespace npukit::conformance {
namespace {

// 33 tokens are prefilled, one past two chunks, and the example configs' windows of 12 wrap.
constexpr std::string_view kGenerative = R"({"rows": 2, "tokens": 45, "decoded": 12, "options":
    {"batch_size": 2, "max_seq_len": 48, "prefill_chunk_size": 16, "kvcache_block_size": 8}})";
constexpr std::string_view kWithImages = R"({"images": 2, "options": {"max_seq_len": 160}})";

// The last batch is not full, and texts and waveforms are shorter than their graphs.
constexpr std::string_view kEncoder = R"({"rows": 3, "tokens": 45, "options": {"batch_size": 2}})";
constexpr std::string_view kOfText =
    R"({"padding": [[0, 15], [11, 0]], "options": {"max_seq_len": 48}})";
constexpr std::string_view kOfWaveform =
    R"({"samples": 830, "padding": [[0, 276]], "options": {"max_seq_len": 1000}})";
constexpr std::string_view kOfImage = R"({"options": {"image_size": [37, 52]}})";

// A further case of one architecture: how it differs from the architecture's plain recipe.
struct Variant {
  std::string_view model_type;
  std::string_view name;
  std::string_view changes;
  std::string_view feature;
};

constexpr Variant kVariants[] = {
    {"llama", "hidden_states", R"({"options": {"output": "hidden_states"}})"},
    {"llama", "flash_attention", R"({"options": {"kvcache_partition_len": 16}})"},
    {"gemma3_text", "inputs_embeds", R"({"options": {"use_inputs_embeds": true}})"},
    {"qwen2", "slot_reuse", R"({"rows": 3, "options": {"batch_size": 1}})"},
    {"mistral", "left_padding", R"({"padding": [[19, 0]]})"},
    {"t5", "padded_source", R"({"padding": [[0, 19]]})"},
    {"llama", "w4a16", R"({"options": {"quantization": "w4a16", "quantization_group_size": 32}})",
     "w4a16"},
    {"llama", "w8a16", R"({"options": {"quantization": "w8a16"}})", "w8a16"},
    {"llama", "w8a8", R"({"options": {"quantization": "w8a8"}})", "w8a16+quantized_activations"},
    {"llama", "fp8", R"({"options": {"quantization": "fp8"}})",
     "fp8_weights+quantized_activations"},
    {"llama", "mxfp4", R"({"options": {"quantization": "mxfp4"}})", "fp4_weights"},
    {"llama", "nvfp4", R"({"options": {"quantization": "nvfp4"}})", "fp4_weights"},
    {"llama", "fp8_cache", R"({"options": {"kv_precision": "fp8"}})", "fp8"},
    {"qwen3_moe", "fp8", R"({"options": {"quantization": "fp8"}})",
     "fp8_weights+quantized_activations+quantized_experts"},
    {"gpt_oss", "mxfp4", R"({"options": {"quantization": "mxfp4"}})",
     "fp4_weights+quantized_experts"},
    {"llama", "lora", R"({"rows": 3, "adapter_ids": [2, 0, 1],
        "options": {"batch_size": 3, "lora_adapters": {"first": "", "second": ""}}})",
     "lora"},
    {"llama", "two_chips", R"({"options": {"tensor_parallel_size": 2}})", "multi_chip"},
    {"t5", "two_chips", R"({"options": {"tensor_parallel_size": 2}})", "multi_chip"},
    {"mixtral", "two_chips", R"({"options": {"tensor_parallel_size": 2}})", "multi_chip"},
    {"deepseek_v3", "two_chips", R"({"options": {"tensor_parallel_size": 2}})", "multi_chip"},
    {"qwen3_moe", "expert_parallel", R"({"options": {"expert_parallel_size": 2}})", "multi_chip"},
    {"gpt_oss", "flash_attention", R"({"options": {"kvcache_partition_len": 16}})"},
    {"qwen3_5_text", "slot_reuse", R"({"rows": 3, "options": {"batch_size": 1}})"},
    {"qwen3_next", "left_padding", R"({"padding": [[19, 0]]})"},
    // The images fill the tower's graph, and the windows at their right edge are narrower.
    {"qwen2_5_vl", "full_graph", R"({"options": {"image_size": [48, 56]}})"},
    {"qwen3_vl", "two_chips", R"({"options": {"tensor_parallel_size": 2}})", "multi_chip"},
    {"resnet", "basic_blocks",
     R"({"options": {"output": "logits"}, "config_changes": {"layer_type": "basic"}})"},
    {"wav2vec2", "stable_layer_norm", R"({"options": {"output": "logits"}, "config_changes":
        {"feat_extract_norm": "layer", "do_stable_layer_norm": true, "conv_bias": true}})"},
};

// Objects are merged member by member, and any other value is replaced.
Json Merged(Json base, const Json& changes) {
  for (const std::string& key : changes.keys()) {
    base.Set(key, changes[key].is_object() ? Merged(base[key], changes[key]) : changes[key]);
  }
  return base;
}

// `changes` is one of this file's constants.
Json With(Json base, std::string_view changes) {
  return Merged(std::move(base), Json::Parse(changes).value());
}

// The second part of a case's name. For an encoder it is also the feature that the case needs.
std::string_view GroupOf(const Architecture& architecture) {
  switch (architecture.kind) {
    case ModelKind::kDecoderOnly:
      return "decoder";
    case ModelKind::kSeq2Seq:
      return "seq2seq";
    case ModelKind::kTextEncoder:
      return "text_encoders";
    case ModelKind::kVision:
      return "vision";
    case ModelKind::kAudio:
      return "audio";
    case ModelKind::kSpeech:
    case ModelKind::kImageText:
      break;
  }
  return architecture.model_type;
}

// The optional features that a decoder's ops need, joined by "+".
absl::StatusOr<std::string> FeaturesOfDecoder(const Json& config, const Json& recipe) {
  NPUKIT_ASSIGN_OR_RETURN(const CompileOptions options,
                          CompileOptions::FromJson(recipe["options"], "a recipe"));
  NPUKIT_ASSIGN_OR_RETURN(const Package package, CompileModel(Checkpoint::Shapes(config), options));
  std::set<std::string_view> names;
  for (const Graph& graph : package.decoder.graphs) {
    for (const Node& node : graph.nodes) {
      for (const Feature& feature : FeaturesOf(graph, node)) names.insert(feature.name);
    }
  }
  return absl::StrJoin(names, "+");
}

bool TakesAnyResolution(const Architecture& architecture, const Json& config) {
  if (architecture.kind != ModelKind::kImageText) return false;
  const Checkpoint checkpoint = Checkpoint::Shapes(config);
  const ModelSpec spec = architecture.define(checkpoint.config(), checkpoint);
  return spec.encoder.has_value() && spec.encoder->buckets != nullptr;
}

absl::StatusOr<NamedRecipe> PlainCase(const Architecture& architecture, const Json& config) {
  NamedRecipe plain{
      .name = absl::StrCat("model/", GroupOf(architecture), "/", architecture.model_type),
      .recipe = Json::Object({{"config", architecture.model_type}})};
  Json& recipe = plain.recipe;
  if (!architecture.is_encoder_only()) {
    recipe = With(recipe, kGenerative);
    if (architecture.kind == ModelKind::kImageText) recipe = With(recipe, kWithImages);
    if (architecture.kind == ModelKind::kDecoderOnly) {
      NPUKIT_ASSIGN_OR_RETURN(plain.feature, FeaturesOfDecoder(config, recipe));
    }
    if (TakesAnyResolution(architecture, config)) plain.feature = "any_resolution";
    return plain;
  }
  plain.feature = GroupOf(architecture);
  recipe = With(recipe, kEncoder);
  NPUKIT_ASSIGN_OR_RETURN(const EncoderInput input, ReadEncoderInput(Settings(config, plain.name)));
  if (std::holds_alternative<TextInput>(input)) recipe = With(recipe, kOfText);
  if (std::holds_alternative<WaveformInput>(input)) recipe = With(recipe, kOfWaveform);
  if (std::holds_alternative<ImageInput>(input)) recipe = With(recipe, kOfImage);
  return plain;
}

std::vector<NamedRecipe> CasesOfHeads(const Architecture& architecture, const NamedRecipe& plain) {
  std::set<DecoderOutput> heads;
  for (const HeadClass& each : architecture.heads) heads.insert(each.head);
  std::vector<NamedRecipe> cases;
  for (const DecoderOutput head : heads) {
    const Json options = Json::Object({{"output", NameOf(head)}});
    cases.push_back({absl::StrCat(plain.name, "_", NameOf(head)), plain.feature,
                     Merged(plain.recipe, Json::Object({{"options", options}}))});
  }
  return cases;
}

}  // namespace

absl::StatusOr<ModelRecipes> RecipesOfArchitectures() {
  ModelRecipes recipes;
  std::multimap<ModelKind, NamedRecipe> by_kind;
  std::map<std::string_view, std::pair<ModelKind, NamedRecipe>> plain_cases;
  for (const Architecture& architecture : Architectures()) {
    NPUKIT_ASSIGN_OR_RETURN(const Json config, Json::Parse(architecture.example_config));
    recipes.configs.Set(architecture.model_type, config);
    NPUKIT_ASSIGN_OR_RETURN(const NamedRecipe plain, PlainCase(architecture, config));
    plain_cases[architecture.model_type] = {architecture.kind, plain};
    for (const NamedRecipe& each :
         architecture.is_encoder_only() ? CasesOfHeads(architecture, plain) : std::vector{plain}) {
      by_kind.emplace(architecture.kind, each);
    }
  }
  for (const Variant& variant : kVariants) {
    auto [kind, each] = plain_cases.at(variant.model_type);
    absl::StrAppend(&each.name, "_", variant.name);
    if (!variant.feature.empty())
      absl::StrAppend(&each.feature, each.feature.empty() ? "" : "+", variant.feature);
    each.recipe = With(each.recipe, variant.changes);
    by_kind.emplace(kind, std::move(each));
  }
  for (auto& [kind, each] : by_kind) recipes.cases.push_back(std::move(each));
  return recipes;
}

}  // namespace npukit::conformance
