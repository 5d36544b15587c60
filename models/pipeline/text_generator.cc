#include "models/pipeline/text_generator.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "models/families/architecture.h"
#include "models/pipeline/detokenizer.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// More prompts than this wait their turn, unless the options ask for a larger batch.
constexpr int64_t kMaxAutomaticBatch = 16;

}  // namespace

absl::StatusOr<const PromptProcessor*> TextGenerator::GetProcessor(const LazyModel& model) {
  if (!processor_.has_value()) {
    NPUKIT_ASSIGN_OR_RETURN(
        processor_, PromptProcessor::Load(model.source().folder(), model.source().config()));
  }
  return &*processor_;
}

absl::StatusOr<std::vector<Reply>> TextGenerator::Generate(
    LazyModel& model, const GenerationOptions& options, std::span<const Prompt> prompts,
    const std::function<void(std::string_view text)>& on_text) {
  NPUKIT_RETURN_IF_ERROR(options.Validate());
  NPUKIT_ASSIGN_OR_RETURN(const PromptProcessor* processor, GetProcessor(model));
  NPUKIT_ASSIGN_OR_RETURN(const Architecture* architecture, FindArchitecture(model.config()));
  // In such a model the prompt goes to the encoder, and the decoder starts from a single token.
  const bool is_seq2seq = architecture->kind == ModelKind::kSeq2Seq;
  std::vector<TensorMap> inputs;
  Sizing sizing{.batch_size =
                    std::min(std::ssize(prompts), kMaxAutomaticBatch) * options.num_beams};
  for (const Prompt& prompt : prompts) {
    if (prompt.text.size() > kLongTextBytes) {
      NPUKIT_ASSIGN_OR_RETURN(const int64_t most, model.LongestPrompt());
      NPUKIT_RETURN_IF_ERROR(
          processor->tokenizer().Encode(prompt.text, {.max_tokens = most}).status());
    }
    NPUKIT_ASSIGN_OR_RETURN(inputs.emplace_back(), processor->Process(prompt));
    const int64_t length = inputs.back().at("input_ids").elements();
    if (length == 0) return InvalidArgument("the prompt is empty");
    const int64_t start = is_seq2seq ? 1 : length;
    sizing = Larger(sizing, {.seq_len = start + options.NewTokenLimit(start, Settings::kMaxSize),
                             .enc_seq_len = length});
  }
  NPUKIT_ASSIGN_OR_RETURN(Model* const loaded, model.Get(sizing));

  std::vector<Request> requests;
  std::vector<Reply> replies;
  std::deque<Detokenizer> detokenizers;
  for (size_t i = 0; i < prompts.size(); ++i) {
    NPUKIT_ASSIGN_OR_RETURN(const int32_t adapter, AdapterId(model.compiled(), prompts[i].adapter));
    inputs[i]["adapter_ids"] = Tensor::FromInts({1}, {&adapter, 1});
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> made, loaded->MakeRequests(inputs[i], options));
    Request& request = requests.emplace_back(std::move(made[0]));
    const std::span<const int32_t> ids = inputs[i].at("input_ids").values<int32_t>();
    replies.push_back({.prompt_tokens = is_seq2seq ? std::ssize(ids) : request.prompt.size()});
    // Text that continues the prompt is decoded after it, and so keeps the space before its first
    // word. An answer in a chat, or from an encoder-decoder model, is a text of its own.
    const bool continues_prompt = !prompts[i].chat && !is_seq2seq;
    Detokenizer& detokenizer = detokenizers.emplace_back(
        TextStream(processor->tokenizer(), continues_prompt ? ids : ids.first(0)),
        options.stop_strings, i == 0 ? on_text : nullptr);
    request.on_token = [&detokenizer, cancel = prompts[i].cancel](const GeneratedToken& token) {
      return detokenizer.Push(token.id) && !cancel.stop_requested();
    };
  }
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Completion> completions,
                          loaded->Generate(std::move(requests)));
  for (size_t i = 0; i < prompts.size(); ++i) {
    replies[i].text = detokenizers[i].Finish();
    if (completions[i].reason == FinishReason::kStopped && prompts[i].cancel.stop_requested()) {
      completions[i].reason = FinishReason::kCancelled;
    }
    replies[i].completion = std::move(completions[i]);
  }
  return replies;
}

}  // namespace npukit
