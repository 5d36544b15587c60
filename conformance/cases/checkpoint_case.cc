#include "conformance/cases/checkpoint_case.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "conformance/cases/model_cases.h"
#include "models/pipeline/example_inputs.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

// Of random audio: a second at the usual rate.
constexpr int64_t kSamples = 16000;

// Any 16-bit part outweighs the noise of the fp32 parts.
DType CoarsestPrecision(const CompileOptions& options) {
  const bool wide = options.decoder.precision == Precision::kFp32 &&
                    options.encoder.value_or(options.decoder).precision == Precision::kFp32;
  if (wide) return DType::kF32;
  return options.decoder.precision == Precision::kFp16 ? DType::kF16 : DType::kBF16;
}

// A classifier with few labels needs several rows, or its rounding error is a matter of luck.
int64_t RowsToJudge(const Package& package) {
  int64_t rows = package.options.batch_size;
  if (!package.program.has_value()) return rows;
  const Graph& graph = package.program->graphs.front();
  for (const Output& output : graph.outputs) {
    const int64_t elements = graph.type(output.value).elements();
    rows = std::max(rows, (kLeastRowWidth * package.options.batch_size - 1) / elements + 1);
  }
  return rows;
}

absl::StatusOr<TensorMap> RandomInputs(const ModelSource& source, const CompileOptions& options,
                                       const Plugin& device, const CheckInputs& wanted) {
  const int64_t length = wanted.prompt_tokens + wanted.new_tokens;
  NPUKIT_ASSIGN_OR_RETURN(
      const Package sketch,
      source.Compile(options,
                     {.seq_len = length, .enc_seq_len = wanted.prompt_tokens, .samples = kSamples},
                     device));
  const bool has_source = sketch.options.enc_max_seq_len > 0;
  const int64_t tokens = sketch.program ? std::min(wanted.prompt_tokens, sketch.options.max_seq_len)
                         : has_source   ? wanted.prompt_tokens
                                        : length;
  return ExampleInputs(sketch, {.batch_size = RowsToJudge(sketch),
                                .tokens = tokens,
                                .decoder_tokens = wanted.new_tokens + 1,
                                .images = wanted.images,
                                .seed = wanted.seed});
}

}  // namespace

absl::StatusOr<CheckedModel> CheckedModel::Prepare(const ModelSource& source,
                                                   CompileOptions options, const Plugin& device,
                                                   const CheckInputs& wanted) {
  CheckedModel model{.inputs = wanted.given};
  if (model.inputs.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(model.inputs, RandomInputs(source, options, device, wanted));
  }
  if (model.inputs.contains("inputs_embeds")) options.use_inputs_embeds = true;
  const Sizing sizing = SizingFor(model.inputs);
  Package& package = model.package;
  NPUKIT_ASSIGN_OR_RETURN(package, source.Compile(options, sizing, device));
  // The last bit of a sum may move a key to the next 8-bit float. At 16 bits that happens so often
  // that the reference's own rounding shows its effect. At fp32 it is rare, and far past any bound.
  if (package.options.kv_precision == KvPrecision::kFp8 &&
      package.options.decoder.precision == Precision::kFp32) {
    return Unsupported(
        "`kv_precision` fp8 cannot be judged at fp32, where a device that is right may round a key "
        "otherwise than the reference; use bf16 or fp16");
  }
  if (!package.encoder && !package.program && options.kvcache_num_blocks == 0) {
    // The search copies whole pools, so they hold only what these inputs fill.
    options.kvcache_num_blocks =
        package.options.batch_size * (sizing.seq_len / package.options.kvcache_block_size + 1);
    NPUKIT_ASSIGN_OR_RETURN(package, source.Compile(options, sizing, device));
  }
  for (const auto& [name, tensor] : model.inputs) {
    const bool is_prompt = (name == "input_ids" || name == "inputs_embeds") && tensor.rank() >= 2;
    if (!is_prompt || model.inputs.contains("decoder_input_ids") || package.program) continue;
    model.forward.prefill_tokens = std::max<int64_t>(1, tensor.dim(1) - wanted.new_tokens);
  }
  return model;
}

absl::StatusOr<TensorMap> CheckedModel::Run(const Plugin& device, Speed* speed) const {
  return RunWithChoices(package, device, [&](const Plugin& on) -> absl::StatusOr<TensorMap> {
    const absl::Time start = absl::Now();
    NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, on));
    const absl::Time loaded = absl::Now();
    absl::StatusOr<TensorMap> outputs = model.Forward(inputs, forward);
    if (speed == nullptr) return outputs;
    *speed = {absl::ToDoubleSeconds(loaded - start), absl::ToDoubleSeconds(absl::Now() - loaded)};
    for (const auto& [name, tensor] : inputs)
      speed->tokens += name.ends_with("input_ids") ? tensor.elements() : 0;
    return outputs;
  });
}

absl::StatusOr<Judgement> CheckedModel::Judge(const Plugin& reference, const TensorMap& outputs,
                                              const Rules& rules) const {
  return JudgeRows(reference, [this](const Plugin& on) { return Run(on); },
                   CoarsestPrecision(package.options), outputs,
                   {rules.suite, rules.numerics, /*allows_truncation=*/false});
}

Case MakeCheckpointCase(const ModelSource& source, const Plugin& reference) {
  const auto prepare = [source, reference](const Trial& trial) {
    CompileOptions options;
    options.decoder.precision = PrecisionOf(trial);
    auto model = CheckedModel::Prepare(source, options, reference, {.seed = trial.seed});
    if (model.ok()) KeepGraphsOfSuite(trial.rules.suite, model->package);
    return model;
  };
  return {.run = [prepare](const Plugin& device, const Trial& trial) -> absl::StatusOr<TensorMap> {
            NPUKIT_ASSIGN_OR_RETURN(const CheckedModel model, prepare(trial));
            Speed speed;
            NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, model.Run(device, &speed));
            const std::vector<double> figures = {speed.load_seconds, speed.run_seconds,
                                                 speed.tokens};
            outputs[kWallClock] =
                Tensor::FromFloats({3}, std::vector<float>(figures.begin(), figures.end()));
            return outputs;
          },
          .judge = [prepare](const Plugin& on, const Trial& trial,
                             const TensorMap& outputs) -> absl::StatusOr<Judgement> {
            NPUKIT_ASSIGN_OR_RETURN(const CheckedModel model, prepare(trial));
            NPUKIT_ASSIGN_OR_RETURN(Judgement judgement, model.Judge(on, outputs, trial.rules));
            if (const auto found = outputs.find(kWallClock);
                found != outputs.end() && found->second.elements() == 3) {
              const std::vector<float> figures = found->second.ToFloats();
              judgement.speed = {figures[0], figures[1], figures[2]};
            }
            return judgement;
          },
          .is_traceable = true,
          .is_long = true};
}

}  // namespace npukit::conformance
