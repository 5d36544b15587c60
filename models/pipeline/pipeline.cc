#include "models/pipeline/pipeline.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_join.h"
#include "models/families/architecture.h"
#include "models/pipeline/prompt_processor.h"
#include "models/pipeline/stop_filter.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// More prompts than this wait their turn, unless the options ask for a larger batch.
constexpr int64_t kMaxAutomaticBatch = 16;

// Turns one request's tokens into text as they come.
class TextWriter {
 public:
  TextWriter(TextStream stream, const GenerationOptions& options, Pipeline::OnText on_text)
      : stream_(std::move(stream)), filter_(options.stop_strings), on_text_(std::move(on_text)) {}

  bool Push(int32_t id) {
    Write(filter_.Push(stream_.Push(id)));
    return !filter_.stopped();
  }

  std::string Finish() {
    Write(filter_.Push(stream_.Flush()));
    Write(filter_.Flush());
    return std::move(text_);
  }

 private:
  void Write(const std::string& piece) {
    text_ += piece;
    if (on_text_ && !piece.empty()) on_text_(piece);
  }

  TextStream stream_;
  StopFilter filter_;
  Pipeline::OnText on_text_;
  std::string text_;
};

Sizing Larger(const Sizing& a, const Sizing& b) {
  return {std::max(a.batch_size, b.batch_size), std::max(a.seq_len, b.seq_len),
          std::max(a.enc_seq_len, b.enc_seq_len)};
}

}  // namespace

absl::StatusOr<Pipeline> Pipeline::Open(const std::string& name, PipelineOptions options) {
  NPUKIT_ASSIGN_OR_RETURN(ModelSource source,
                          ModelSource::Open(name, {.progress = options.progress}));
  return Open(std::move(source), std::move(options));
}

absl::StatusOr<Pipeline> Pipeline::Open(ModelSource source, PipelineOptions options) {
  if (!source.config().is_object()) {
    return InvalidArgument(
        "an exported program takes tensors, not prompts; use `forward` with --inputs FILE");
  }
  if (!source.generates()) {
    return InvalidArgument(source.config()["model_type"].as_string(),
                           " runs in one pass, and generates no text; use Predictor");
  }
  if (options.compile.output == DecoderOutput::kAuto)
    options.compile.output = DecoderOutput::kLogits;
  Pipeline pipeline(std::move(source), std::move(options));
  NPUKIT_ASSIGN_OR_RETURN(pipeline.generation_, pipeline.source_.GenerationDefaults());
  return pipeline;
}

absl::StatusOr<Model*> Pipeline::GetModel(const Sizing& sizing) {
  const bool outgrown =
      sizing.batch_size > compiled_.batch_size || sizing.seq_len > compiled_.max_seq_len ||
      (compiled_.enc_max_seq_len > 0 && sizing.enc_seq_len > compiled_.enc_max_seq_len);
  if (model_ != nullptr && (!outgrown || source_.is_package())) return model_.get();
  sizing_ = Larger(sizing_, sizing);
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          source_.Compile(options_.compile, sizing_, options_.device));
  if (model_ != nullptr && package.options == compiled_) return model_.get();
  model_.reset();
  NPUKIT_ASSIGN_OR_RETURN(Model model,
                          Model::Load(package, options_.device, options_.encoder_device));
  compiled_ = package.options;
  model_ = std::make_unique<Model>(std::move(model));
  return model_.get();
}

absl::StatusOr<int32_t> Pipeline::AdapterId(const std::string& name) const {
  if (name.empty()) return 0;
  std::vector<std::string> names;
  for (const LoraAdapter& adapter : compiled_.lora_adapters) {
    names.push_back(adapter.name);
    if (adapter.name == name) return static_cast<int32_t>(names.size());
  }
  return InvalidArgument("there is no adapter \"", name, "\"; the model has [",
                         absl::StrJoin(names, ", "), "]");
}

absl::StatusOr<Reply> Pipeline::Generate(const Prompt& prompt, const OnText& on_text) {
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Reply> replies, GenerateBatch({&prompt, 1}, on_text));
  return std::move(replies[0]);
}

absl::StatusOr<std::vector<Reply>> Pipeline::GenerateBatch(std::span<const Prompt> prompts,
                                                           const OnText& on_text) {
  NPUKIT_RETURN_IF_ERROR(generation_.Validate());
  if (processor_ == nullptr) {
    NPUKIT_ASSIGN_OR_RETURN(PromptProcessor processor,
                            PromptProcessor::Load(source_.folder(), source_.config()));
    processor_ = std::make_shared<const PromptProcessor>(std::move(processor));
  }
  NPUKIT_ASSIGN_OR_RETURN(
      const Architecture* architecture,
      FindArchitecture({source_.config(), JoinPath(source_.folder(), "config.json")}));
  // The prompt then goes to an encoder, and the decoder starts from one token.
  const bool paired = architecture->kind == ModelKind::kSeq2Seq;
  std::vector<TensorMap> inputs;
  Sizing sizing{.batch_size =
                    std::min(std::ssize(prompts), kMaxAutomaticBatch) * generation_.num_beams};
  for (const Prompt& prompt : prompts) {
    NPUKIT_ASSIGN_OR_RETURN(inputs.emplace_back(), processor_->Process(prompt));
    const int64_t length = inputs.back().at("input_ids").elements();
    if (length == 0) return InvalidArgument("the prompt is empty");
    const int64_t start = paired ? 1 : length;
    sizing =
        Larger(sizing, {.seq_len = start + generation_.NewTokenLimit(start, Settings::kMaxSize),
                        .enc_seq_len = length});
  }
  NPUKIT_ASSIGN_OR_RETURN(Model* const model, GetModel(sizing));

  std::vector<Request> requests;
  std::vector<Reply> replies;
  std::deque<TextWriter> writers;
  for (size_t i = 0; i < prompts.size(); ++i) {
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> made, model->MakeRequests(inputs[i], generation_));
    Request& request = requests.emplace_back(std::move(made[0]));
    NPUKIT_ASSIGN_OR_RETURN(request.sequence.adapter, AdapterId(prompts[i].adapter));
    replies.push_back(
        {.prompt_tokens = paired ? inputs[i].at("input_ids").elements() : request.prompt.size()});
    // A continuation keeps the space before its first word. An answer starts afresh.
    const std::span<const int32_t> context = inputs[i].at("input_ids").values<int32_t>();
    TextWriter& writer = writers.emplace_back(
        TextStream(processor_->tokenizer(), prompts[i].chat || paired ? context.first(0) : context),
        generation_, i == 0 ? on_text : nullptr);
    request.on_token = [&writer, cancel = prompts[i].cancel](const GeneratedToken& token) {
      return writer.Push(token.id) && !cancel.stop_requested();
    };
  }
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Completion> completions,
                          model->Generate(std::move(requests)));
  for (size_t i = 0; i < prompts.size(); ++i) {
    replies[i].text = writers[i].Finish();
    if (completions[i].reason == FinishReason::kStopped && prompts[i].cancel.stop_requested()) {
      completions[i].reason = FinishReason::kCancelled;
    }
    replies[i].completion = std::move(completions[i]);
  }
  return replies;
}

}  // namespace npukit
