#include "conformance/cases/model_cases.h"

#include <algorithm>
#include <string>
#include <utility>

#include "conformance/judge/row_judge.h"
#include "models/compile/compile.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

struct ModelRecipe {
  std::string model_type;
  std::string variant;
  std::string feature;

  // 33 tokens are prefilled, one past two chunks, and the example configs' windows of 12 wrap.
  CompileOptions options = {.batch_size = 2, .prefill_chunk_size = 16, .kvcache_block_size = 8};
  int64_t rows = 2;
  int64_t tokens = 45;
  int64_t decoded = 12;

  // Of the first row.
  int64_t padding = 0;
};

std::string_view FamilyName(const Architecture& architecture) {
  switch (architecture.kind) {
    case ModelKind::kSeq2Seq:
      return "seq2seq";
    case ModelKind::kSpeech:
      return "whisper";
    case ModelKind::kImageText:
      return architecture.model_type;
    default:
      return "decoder";
  }
}

const Architecture& ArchitectureOf(const ModelRecipe& recipe) {
  return *std::ranges::find(Architectures(), recipe.model_type, &Architecture::model_type);
}

absl::StatusOr<TensorMap> Run(const ModelRecipe& recipe, const Plugin& plugin, const Trial& trial) {
  const Architecture& architecture = ArchitectureOf(recipe);
  CompileOptions options = recipe.options;
  const bool has_images = architecture.kind == ModelKind::kImageText;
  options.max_seq_len = has_images ? 160 : 48;
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          CompileSeeded(architecture, Json(), options, trial));
  NPUKIT_ASSIGN_OR_RETURN(TensorMap inputs,
                          ExampleInputs(package, {.batch_size = recipe.rows,
                                                  .tokens = recipe.tokens,
                                                  .decoder_tokens = recipe.decoded,
                                                  .images = has_images ? 2 : 0,
                                                  .seed = trial.seed}));
  if (recipe.padding > 0) {
    std::vector<int32_t> mask(recipe.rows * recipe.tokens, 1);
    // A decoder is padded on the left, and an encoder on the right.
    const bool left = architecture.kind == ModelKind::kDecoderOnly;
    std::fill_n(&mask[left ? 0 : recipe.tokens - recipe.padding], recipe.padding, 0);
    inputs["attention_mask"] = Tensor::FromInts({recipe.rows, recipe.tokens}, mask);
  }
  if (!options.lora_adapters.empty()) {
    inputs["adapter_ids"] = Tensor::FromInts({recipe.rows}, std::vector<int32_t>{2, 0, 1});
  }
  ForwardOptions forward;
  if (!inputs.contains("decoder_input_ids")) {
    forward.prefill_tokens = inputs["input_ids"].dim(1) - recipe.decoded;
  }
  NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, plugin));
  return model.Forward(inputs, forward);
}

std::vector<ModelRecipe> Recipes() {
  std::vector<ModelRecipe> recipes;
  for (const Architecture& architecture : Architectures()) {
    if (!architecture.is_encoder_only()) recipes.push_back({std::string(architecture.model_type)});
  }
  const auto add = [&](ModelRecipe recipe) -> CompileOptions& {
    return recipes.emplace_back(std::move(recipe)).options;
  };
  add({"llama", "hidden_states"}).output = DecoderOutput::kHiddenStates;
  add({"llama", "flash_attention"}).kvcache_partition_len = 16;
  add({"gemma3_text", "inputs_embeds"}).use_inputs_embeds = true;
  add({.model_type = "qwen2", .variant = "slot_reuse", .rows = 3}).batch_size = 1;
  add({.model_type = "mistral", .variant = "left_padding", .padding = 19});
  add({.model_type = "t5", .variant = "padded_source", .padding = 19});
  add({"llama", "w4a16", "w4a16"}).decoder = {.quantization = Quantization::kW4A16,
                                              .quantization_group_size = 32};
  add({"llama", "w8a16", "w8a16"}).decoder.quantization = Quantization::kW8A16;
  CompileOptions& lora =
      add({.model_type = "llama", .variant = "lora", .feature = "lora", .rows = 3});
  lora.batch_size = 3;
  lora.lora_adapters = {{"first", ""}, {"second", ""}};
  for (const char* model_type : {"llama", "t5"}) {
    add({model_type, "two_chips", "multi_chip"}).decoder.tensor_parallel_size = 2;
  }
  std::ranges::stable_sort(recipes, {},
                           [](const ModelRecipe& recipe) { return ArchitectureOf(recipe).kind; });
  return recipes;
}

}  // namespace

Precision PrecisionOf(const Trial& trial) {
  if (trial.precision == DType::kF32) return Precision::kFp32;
  return trial.precision == DType::kBF16 ? Precision::kBf16 : Precision::kFp16;
}

absl::StatusOr<Package> CompileSeeded(const Architecture& architecture, const Json& changes,
                                      CompileOptions options, const Trial& trial) {
  NPUKIT_ASSIGN_OR_RETURN(Json config, Json::Parse(architecture.example_config));
  for (size_t i = 0; i < changes.size(); ++i) config.Set(changes.keys()[i], changes.at(i));
  options.decoder.precision = PrecisionOf(trial);
  return CompileModel(Checkpoint::Seeded(std::move(config), trial.seed), options);
}

Case MakeModelCase(std::string name, std::string feature, const decltype(Case::run)& run) {
  return {.name = std::move(name),
          .feature = std::move(feature),
          .run = run,
          .judge = [run](const Plugin& reference, const Trial& trial, const TensorMap& outputs) {
            const Workload workload = [&](const Plugin& on) { return run(on, trial); };
            return JudgeRows(reference, workload, trial.precision, outputs);
          }};
}

std::vector<Case> ModelCases() {
  std::vector<Case> cases;
  for (const ModelRecipe& recipe : Recipes()) {
    cases.push_back(MakeModelCase(
        absl::StrCat("model/", FamilyName(ArchitectureOf(recipe)), "/", recipe.model_type,
                     recipe.variant.empty() ? "" : "_", recipe.variant),
        recipe.feature,
        [recipe](const Plugin& device, const Trial& trial) { return Run(recipe, device, trial); }));
  }
  return cases;
}

}  // namespace npukit::conformance
