#include <algorithm>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "models/hub/progress_bar.h"
#include "models/pipeline/model.h"
#include "models/pipeline/text_windows.h"
#include "sdk/base/status.h"
#include "sdk/runtime/sequences.h"
#include "sdk/runtime/signature.h"
#include "tools/analysis/text_scores.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"

namespace npukit {

namespace {

constexpr int64_t kDefaultWindow = 2048;

// Compiles a model so that a prefill gives the logits of every position.
absl::StatusOr<Package> CompileScorer(ModelSetup setup, int64_t length) {
  const std::string& folder = setup.source.folder();
  if (!setup.source.generates() || setup.source.config()["is_encoder_decoder"].as_bool())
    return InvalidArgument(folder, " does not predict the next token of a text on its own");
  setup.options.all_logits = true;
  if (setup.options.output == DecoderOutput::kAuto) setup.options.output = DecoderOutput::kLogits;
  NPUKIT_ASSIGN_OR_RETURN(Package package, setup.Compile({.seq_len = length}));
  if (package.options.all_logits) return package;
  return InvalidArgument(folder,
                         " gives only the last position's logits; compile it with --all-logits");
}

absl::StatusOr<Tensor> LogitsOf(Model& model, const std::vector<int32_t>& ids) {
  Sequences sequences(model.decoder());
  NPUKIT_ASSIGN_OR_RETURN(const SequenceId id, sequences.Open());
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, sequences.Prefill(id, {.ids = ids}));
  return outputs.at(std::string(signature::kLogits));
}

class EvaluateCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--text", &text_path_, "The text file to score").Require();
    flags.Add("--against", &against_,
              "Compare with the model at fp32, bf16 or fp16, without --quantize or --kv-precision");
    flags.Add("--against-model", &against_model_,
              "Compare with this model, which has the same tokenizer");
    flags.Add("--window", &window_,
              "Tokens that are read together (default: 2048, or all that the model takes)");
    flags.Add("--max-tokens", &max_tokens_, "Read only this many tokens of the text");
    flags.Add("--json", &json_, "Print one JSON object");
    model_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    if (window_.value_or(2) < 2 || max_tokens_.value_or(2) < 2)
      return InvalidArgument("--window and --max-tokens must be at least 2");
    NPUKIT_ASSIGN_OR_RETURN(const ModelSetup setup, model_.Open());
    NPUKIT_ASSIGN_OR_RETURN(const std::optional<ModelSetup> against, Baseline(setup));
    NPUKIT_ASSIGN_OR_RETURN(TokenizedText text,
                            TokenizedText::Read(text_path_, setup.source.folder()));
    if (max_tokens_ && *max_tokens_ < std::ssize(text.ids)) text.ids.resize(*max_tokens_);

    NPUKIT_ASSIGN_OR_RETURN(const Package package, CompileScorer(setup, window_.value_or(2)));
    const int64_t window = window_.value_or(std::min(kDefaultWindow, package.options.max_seq_len));
    if (window > package.options.max_seq_len ||
        window <= std::max<int64_t>(std::ssize(text.opening), 1)) {
      return InvalidArgument("a window of ", window,
                             " tokens does not suit this model, whose `max_seq_len` is ",
                             package.options.max_seq_len);
    }
    std::optional<Model> baseline;
    if (against.has_value()) {
      NPUKIT_ASSIGN_OR_RETURN(const Package other, CompileScorer(*against, window));
      NPUKIT_ASSIGN_OR_RETURN(const TokenizedText again,
                              TokenizedText::Read(text_path_, against->source.folder()));
      if (other.facts.vocab_size != package.facts.vocab_size ||
          again.ids.size() < text.ids.size() ||
          !std::equal(text.ids.begin(), text.ids.end(), again.ids.begin()))
        return InvalidArgument(against_model_, " has another vocabulary than ", model_.model());
      NPUKIT_ASSIGN_OR_RETURN(baseline, Model::Load(other, setup.device, setup.encoder_device));
    }
    NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, setup.device, setup.encoder_device));

    TextScores scores;
    const std::vector<std::vector<int32_t>> windows = text.Windows(window);
    for (size_t i = 0; i < windows.size(); ++i) {
      std::cerr << "scoring window " << i + 1 << " of " << windows.size() << '\n';
      NPUKIT_ASSIGN_OR_RETURN(const Tensor logits, LogitsOf(model, windows[i]));
      Tensor other;
      if (baseline.has_value()) {
        NPUKIT_ASSIGN_OR_RETURN(other, LogitsOf(*baseline, windows[i]));
      }
      NPUKIT_RETURN_IF_ERROR(scores.Add(windows[i], std::ssize(text.opening), logits,
                                        baseline.has_value() ? &other : nullptr));
    }
    Print(scores, window);
    return Outcome::kDone;
  }

 private:
  bool compares() const { return !against_.empty() || !against_model_.empty(); }

  absl::StatusOr<std::optional<ModelSetup>> Baseline(ModelSetup setup) const {
    if (!compares()) return std::nullopt;
    const Json precision = Json::Object({{"precision", against_.empty() ? "fp32" : against_}});
    NPUKIT_ASSIGN_OR_RETURN(const CompileOptions plain,
                            CompileOptions::FromJson(precision, "--against"));
    if (!against_model_.empty()) {
      NPUKIT_ASSIGN_OR_RETURN(setup.source,
                              ModelSource::Open(against_model_, {.progress = MakeProgressBar()}));
      if (!against_.empty()) NPUKIT_RETURN_IF_ERROR(setup.source.CheckCompiledWith(precision));
    } else if (setup.source.is_package()) {
      return InvalidArgument(
          "a package has only one precision; name its checkpoint with --against-model");
    }
    ModuleOptions& decoder = setup.options.decoder;
    decoder.precision = plain.decoder.precision;
    decoder.quantization = Quantization::kNone;
    decoder.quantization_group_size = 0;
    setup.options.kv_precision = KvPrecision::kAuto;
    setup.options.calibration_text.clear();
    return setup;
  }

  void Print(const TextScores& scores, int64_t window) const {
    Json report = Json::Object(
        {{"perplexity", scores.perplexity()}, {"tokens", scores.tokens()}, {"window", window}});
    std::string lines = absl::StrFormat("perplexity %.4f over %d tokens, in windows of %d\n",
                                        scores.perplexity(), scores.tokens(), window);
    if (compares()) {
      report.Set("against_perplexity", scores.baseline_perplexity());
      report.Set("kl_divergence", scores.kl_divergence());
      report.Set("max_kl_divergence", scores.max_kl_divergence());
      report.Set("top1_agreement", scores.top1_agreement());
      absl::StrAppendFormat(
          &lines,
          "against %s: perplexity %.4f (a change of %+.2f%%), KL divergence %.3g (worst token "
          "%.3g), top-1 agreement %.2f%%\n",
          against_model_.empty() ? against_ : against_model_, scores.baseline_perplexity(),
          100 * (scores.perplexity() / scores.baseline_perplexity() - 1), scores.kl_divergence(),
          scores.max_kl_divergence(), 100 * scores.top1_agreement());
    }
    if (json_) {
      PrintJson(report);
    } else {
      std::cout << lines;
    }
  }

  ModelFlags model_;
  std::string text_path_;
  std::string against_;
  std::string against_model_;
  std::optional<int64_t> window_;
  std::optional<int64_t> max_tokens_;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"evaluate", "Measures a model's perplexity on a text, and its distance from another precision",
     "HuggingFaceTB/SmolLM2-135M-Instruct --text book.txt --quantize fp8 --against fp32",
     MakeCommand<EvaluateCommand>});

}  // namespace

}  // namespace npukit
