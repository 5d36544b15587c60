#include "models/speech/transcription.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "models/speech/timestamps.h"
#include "models/speech/window_decoder.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit::speech {
namespace {

// The tokens of a prompt: <|startofprev|> and then the text. An empty text gives no tokens at all.
absl::StatusOr<std::vector<int32_t>> EncodePrevious(const Assets& assets, std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty()) return std::vector<int32_t>();
  const std::optional<int32_t> marker = assets.tokenizer.TokenId("<|startofprev|>");
  if (!marker.has_value())
    return InvalidArgument("a prompt needs <|startofprev|> in the tokenizer");
  NPUKIT_ASSIGN_OR_RETURN(
      std::vector<int32_t> ids,
      assets.tokenizer.Encode(absl::StrCat(" ", text), {.add_special_tokens = false}));
  for (const int32_t id : ids) {
    if (id < assets.config.rules.eos) continue;
    return InvalidArgument("the prompt holds the special token ",
                           assets.tokenizer.Token(id).value_or(""), "; it must be plain text");
  }
  ids.insert(ids.begin(), *marker);
  return ids;
}

class Transcription {
 public:
  Transcription(Model& model, const Assets& assets, GenerationOptions generation,
                const TranscribeOptions& options, std::span<const float> samples)
      : model_(model),
        assets_(assets),
        config_(assets.config),
        generation_(std::move(generation)),
        options_(options),
        samples_(std::ssize(samples)),
        features_(assets.log_mel.Compute(samples)),
        is_long_(features_.dim(1) > WindowFrames(model)),
        timestamps_(options.timestamps || config_.default_timestamps || is_long_),
        stream_(assets.tokenizer) {}

  absl::StatusOr<Transcript> Run() && {
    NPUKIT_RETURN_IF_ERROR(MakePrompt());
    model_.TakeUsage();
    while (seek_ < features_.dim(1)) NPUKIT_RETURN_IF_ERROR(RunWindow());
    Write(stream_.Flush());
    result_.language = config_.LanguageOf(prompt_);
    result_.audio_seconds =
        static_cast<double>(samples_) / static_cast<double>(assets_.log_mel.sample_rate());
    result_.prompt_tokens = std::ssize(prompt_);
    result_.usage = model_.TakeUsage();
    result_.usage.prefill += aligning_;
    return std::move(result_);
  }

 private:
  absl::Status MakePrompt() {
    NPUKIT_ASSIGN_OR_RETURN(prompt_, EncodePrevious(assets_, options_.prompt));
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> start,
                            config_.StartTokens(options_.language, options_.task, timestamps_));
    prompt_.insert(prompt_.end(), start.begin(), start.end());
    if (std::ssize(prompt_) < config_.max_positions) return absl::OkStatus();
    return InvalidArgument("the prompt is too long: it makes ", prompt_.size(),
                           " tokens, and must leave room in the decoder's ", config_.max_positions);
  }

  absl::Status RunWindow() {
    const int64_t frames = std::min(features_.dim(1) - seek_, WindowFrames(model_));
    NPUKIT_ASSIGN_OR_RETURN(
        const WindowDecoder window,
        WindowDecoder::Encode(model_, config_, Slice(features_, 1, seek_, frames)));
    if (const auto open = std::ranges::find(prompt_, kUndetected); open != prompt_.end()) {
      NPUKIT_ASSIGN_OR_RETURN(*open, window.DetectLanguage());
    }
    NPUKIT_ASSIGN_OR_RETURN(const Completion completion, window.Generate(NextRequest()));
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<int64_t> starts, Align(window));

    const bool has_eos = completion.reason == FinishReason::kEos;
    const WindowSplit split =
        SplitWindow(std::span(tokens_).first(tokens_.size() - (has_eos ? 1 : 0)),
                    config_.rules.first_timestamp, frames);
    const auto keep = [&](int64_t at) {
      result_.completion.tokens.push_back(completion.tokens[at]);
      if (!starts.empty()) result_.token_seconds.push_back(Seconds(starts[at]));
    };
    for (const WindowSegment& segment : split.segments) {
      StreamUpTo(segment.first_token + segment.token_count);
      if (timestamps_) AddSegment(segment);
      for (int64_t i = 0; i < segment.token_count; ++i) keep(segment.first_token + i);
    }
    if (has_eos && !is_long_ && seek_ + split.advance >= features_.dim(1)) {
      keep(std::ssize(tokens_) - 1);
    }
    result_.completion.reason = completion.reason;
    seek_ += split.advance;
    return absl::OkStatus();
  }

  Request NextRequest() {
    tokens_.clear();
    streamed_ = 0;
    Request request{.prompt = {.ids = prompt_}, .options = generation_};
    request.options.max_new_tokens = NextTokenLimit();
    request.on_token = [this](const GeneratedToken& token) {
      tokens_.push_back(token.id);
      if (std::ranges::count(generation_.eos_token_ids, token.id) == 0) {
        StreamUpTo(CountFinalTokens(tokens_, config_.rules.first_timestamp));
      }
      return true;
    };
    if (timestamps_) {
      request.adjust_scores = [this](std::span<const int32_t> generated, std::span<float> scores) {
        config_.rules.Apply(generated, scores);
      };
    }
    return request;
  }

  int64_t NextTokenLimit() {
    const int64_t length = std::ssize(prompt_);
    const int64_t room = config_.max_positions - length;
    if (generation_.max_new_tokens > 0) return std::min(generation_.max_new_tokens, room);
    if (generation_.max_length == 0) return room;
    // transformers raises `max_length` by the prompt's length again for every window.
    generation_.max_length += std::min(length, config_.max_positions / 2 - 1);
    return std::clamp<int64_t>(generation_.max_length - length, 1, room);
  }

  absl::StatusOr<std::vector<int64_t>> Align(const WindowDecoder& window) {
    if (!assets_.token_timestamps) return std::vector<int64_t>();
    const UsageMeter meter(model_.decoder().device(), aligning_);
    // The silence that pads short audio has no part in the alignment.
    const int64_t hop = assets_.log_mel.hop_length();
    const int64_t heard = std::min((samples_ + hop - 1) / hop, features_.dim(1));
    return window.Align(prompt_, tokens_, (heard - seek_) / kFramesPerPosition);
  }

  void AddSegment(const WindowSegment& segment) {
    result_.segments.push_back(
        {.start_seconds = Seconds(segment.start),
         .end_seconds = Seconds(segment.end),
         .text = assets_.tokenizer.Decode(WithoutTimes(segment.first_token, segment.token_count)),
         .first_token = std::ssize(result_.completion.tokens),
         .token_count = segment.token_count});
    if (options_.on_segment) options_.on_segment(result_.segments.back());
  }

  void StreamUpTo(int64_t end) {
    if (end <= streamed_) return;
    for (const int32_t id : WithoutTimes(streamed_, end - streamed_)) Write(stream_.Push(id));
    streamed_ = end;
  }

  void Write(const std::string& piece) {
    result_.text += piece;
    if (options_.on_text && !piece.empty()) options_.on_text(piece);
  }

  std::vector<int32_t> WithoutTimes(int64_t first, int64_t count) const {
    std::vector<int32_t> ids(tokens_.begin() + first, tokens_.begin() + first + count);
    std::erase_if(ids, [&](int32_t id) { return id >= config_.rules.first_timestamp; });
    return ids;
  }

  // The time, from the start of the audio, of an encoder position in the present window.
  double Seconds(int64_t position) const {
    const int64_t sample = (seek_ + position * kFramesPerPosition) * assets_.log_mel.hop_length();
    return static_cast<double>(sample) / static_cast<double>(assets_.log_mel.sample_rate());
  }

  Model& model_;
  const Assets& assets_;
  const SpeechConfig& config_;
  GenerationOptions generation_;
  const TranscribeOptions& options_;
  int64_t samples_;
  Tensor features_;
  bool is_long_;
  bool timestamps_;
  TextStream stream_;
  std::vector<int32_t> prompt_;
  Usage aligning_;
  Transcript result_;

  // The present window: its first frame, its tokens so far, and how many of them are in the text.
  int64_t seek_ = 0;
  std::vector<int32_t> tokens_;
  int64_t streamed_ = 0;
};

}  // namespace

absl::StatusOr<Transcript> TranscribeWindows(Model& model, const Assets& assets,
                                             const GenerationOptions& generation,
                                             const TranscribeOptions& options,
                                             std::span<const float> samples) {
  return Transcription(model, assets, generation, options, samples).Run();
}

}  // namespace npukit::speech
