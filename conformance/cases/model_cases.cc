#include "conformance/cases/model_cases.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "conformance/judge/choices.h"
#include "conformance/judge/row_judge.h"
#include "models/compile/compile.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit::conformance {
namespace {

struct Padding {
  int64_t left = 0;
  int64_t right = 0;
};

struct ModelRecipe {
  Json config;
  CompileOptions options;
  int64_t rows = 0;
  int64_t tokens = 0;
  int64_t decoded = 0;
  int64_t images = 0;
  int64_t samples = 0;
  std::vector<Padding> padding;
  std::vector<int32_t> adapter_ids;

  // Of a row of the attention mask.
  int64_t length() const { return samples > 0 ? samples : tokens; }
};

absl::StatusOr<ModelRecipe> ParseRecipe(const std::string& name, const Json& json,
                                        const Json& configs) {
  const Settings fields(json, absl::StrCat("the recipe of ", name));
  ModelRecipe recipe{.config = configs[fields.String("config")],
                     .rows = fields.Size("rows"),
                     .tokens = fields.Size("tokens"),
                     .decoded = fields.Int("decoded", 0),
                     .images = fields.Int("images", 0),
                     .samples = fields.Int("samples", 0)};
  if (!recipe.config.is_object()) fields.Reject("config", "the suite has no such config");
  const Json& changes = json["config_changes"];
  for (const std::string& key : changes.keys()) recipe.config.Set(key, changes[key]);
  for (const Json& row : json["padding"].items()) {
    const Padding padding{row.at(0).as_int(), row.at(1).as_int()};
    if (std::ssize(recipe.padding) == recipe.rows || std::min(padding.left, padding.right) < 0 ||
        padding.left + padding.right >= recipe.length()) {
      fields.Reject("padding", "it must lie within the input");
    }
    recipe.padding.push_back(padding);
  }
  for (const int64_t id : fields.Ints("adapter_ids")) recipe.adapter_ids.push_back(id);
  NPUKIT_RETURN_IF_ERROR(fields.status());
  NPUKIT_ASSIGN_OR_RETURN(recipe.options, CompileOptions::FromJson(json["options"], name));
  // A released case keeps its weights for ever, so they must not depend on how good the search is.
  if (recipe.options.decoder.quantization != Quantization::kNone)
    recipe.options.decoder.quantization_method = QuantizationMethod::kAbsmax;
  return recipe;
}

Tensor AttentionMask(const ModelRecipe& recipe) {
  const int64_t length = recipe.length();
  std::vector<int32_t> mask(recipe.rows * length, 1);
  auto row = mask.begin();
  for (const auto& [left, right] : recipe.padding) {
    std::fill_n(row, left, 0);
    row += length;
    std::fill_n(row - right, right, 0);
  }
  return Tensor::FromInts({recipe.rows, length}, mask);
}

absl::StatusOr<TensorMap> Run(const ModelRecipe& recipe, const Plugin& plugin, const Trial& trial) {
  CompileOptions options = recipe.options;
  options.decoder.precision = PrecisionOf(trial);
  // At fp32 only the weights are narrow: see CheckedModel::Prepare.
  if (trial.precision == DType::kF32) options.kv_precision = KvPrecision::kAuto;
  NPUKIT_ASSIGN_OR_RETURN(Package package,
                          CompileModel(Checkpoint::Seeded(recipe.config, trial.seed), options));
  KeepGraphsOfSuite(trial.rules.suite, package);
  NPUKIT_ASSIGN_OR_RETURN(TensorMap inputs,
                          ExampleInputs(package, {.batch_size = recipe.rows,
                                                  .tokens = recipe.tokens,
                                                  .decoder_tokens = recipe.decoded,
                                                  .images = recipe.images,
                                                  .seed = trial.seed}));
  if (recipe.samples > 0) {
    inputs["input_values"] = Slice(inputs["input_values"], 1, 0, recipe.samples);
  }
  if (!recipe.padding.empty()) inputs["attention_mask"] = AttentionMask(recipe);
  if (!recipe.adapter_ids.empty()) {
    inputs["adapter_ids"] = Tensor::FromInts({std::ssize(recipe.adapter_ids)}, recipe.adapter_ids);
  }
  ForwardOptions forward;
  if (recipe.decoded > 0 && !inputs.contains("decoder_input_ids")) {
    forward.prefill_tokens = inputs["input_ids"].dim(1) - recipe.decoded;
  }
  return RunWithChoices(package, plugin, [&](const Plugin& on) -> absl::StatusOr<TensorMap> {
    NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, on));
    return model.Forward(inputs, forward);
  });
}

}  // namespace

absl::StatusOr<Case> MakeModelCase(const std::string& name, const Json& recipe,
                                   const Json& configs) {
  NPUKIT_ASSIGN_OR_RETURN(const ModelRecipe parsed, ParseRecipe(name, recipe, configs));
  return MakeRowJudgedCase(name, "", [parsed](const Plugin& device, const Trial& trial) {
    return Run(parsed, device, trial);
  });
}

Case MakeRowJudgedCase(std::string name, std::string feature, const decltype(Case::run)& run) {
  return {.name = std::move(name),
          .feature = std::move(feature),
          .run = run,
          .judge =
              [run](const Plugin& reference, const Trial& trial, const TensorMap& outputs) {
                const Workload workload = [&](const Plugin& on) { return run(on, trial); };
                return JudgeRows(reference, workload, trial.precision, outputs, trial.rules);
              },
          .conditions = BothConditions(),
          .is_traceable = true};
}

absl::StatusOr<TensorMap> RunWithChoices(const Package& package, const Plugin& device,
                                         const Workload& workload) {
  const bool routes = std::ranges::any_of(package.decoder.graphs, [](const Graph& graph) {
    return std::ranges::count(graph.nodes, Op::kExpertLinear, &Node::op) > 0;
  });
  return routes ? RecordChoices(device, workload) : workload(device);
}

void KeepGraphsOfSuite(int64_t suite, Package& package) {
  if (suite != 1) return;
  const std::string headless = signature::FillCache(package.options.prefill_chunk_size);
  std::erase_if(package.decoder.graphs, [&](const Graph& graph) { return graph.name == headless; });
}

Precision PrecisionOf(const Trial& trial) {
  if (trial.precision == DType::kF32) return Precision::kFp32;
  return trial.precision == DType::kBF16 ? Precision::kBf16 : Precision::kFp16;
}

}  // namespace npukit::conformance
