#include "models/speech/transcription.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "models/speech/fallback.h"
#include "models/speech/timestamps.h"
#include "models/speech/window_decoder.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit::speech {
namespace {

// Text that was sampled at this temperature or above does not prompt the next window.
constexpr double kDistrustedTemperature = 0.5;

// The tokens of a prompt: <|startofprev|> and then the text. An empty text gives no tokens at all,
// unless `needs_marker`.
absl::StatusOr<std::vector<int32_t>> EncodePrevious(const Assets& assets, std::string_view text,
                                                    bool needs_marker) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty() && !needs_marker) return std::vector<int32_t>();
  const std::optional<int32_t> marker = assets.tokenizer.TokenId("<|startofprev|>");
  if (!marker.has_value())
    return InvalidArgument("a prompt needs <|startofprev|> in the tokenizer");
  if (text.empty()) return std::vector{*marker};
  NPUKIT_ASSIGN_OR_RETURN(
      std::vector<int32_t> ids,
      assets.tokenizer.Encode(
          absl::StrCat(" ", text),
          {.add_special_tokens = false,
           .max_tokens = text.size() > kLongTextBytes ? std::optional(assets.config.max_positions)
                                                      : std::nullopt}));
  for (const int32_t id : ids) {
    if (id < assets.config.rules.eos) continue;
    return InvalidArgument("the prompt holds the special token ",
                           assets.tokenizer.Token(id).value_or(""), "; it must be plain text");
  }
  ids.insert(ids.begin(), *marker);
  return ids;
}

// The checkpoint's settings, under those of the call. A call that samples has its one temperature.
Fallback FallbackOf(Fallback fallback, const GenerationOptions& generation,
                    const TranscribeOptions& options) {
  if (generation.do_sample || fallback.temperatures.empty())
    fallback.temperatures = {generation.do_sample ? generation.temperature : 0};
  if (!options.temperatures.empty()) fallback.temperatures = options.temperatures;
  if (options.compression_ratio_threshold)
    fallback.compression_ratio_threshold = options.compression_ratio_threshold;
  if (options.logprob_threshold) fallback.logprob_threshold = options.logprob_threshold;
  if (options.no_speech_threshold) fallback.no_speech_threshold = options.no_speech_threshold;
  return fallback;
}

class Transcription {
 public:
  Transcription(Model& model, const Assets& assets, GenerationOptions generation,
                const TranscribeOptions& options, int32_t adapter, std::span<const float> samples)
      : model_(model),
        assets_(assets),
        config_(assets.config),
        generation_(std::move(generation)),
        options_(options),
        adapter_(adapter),
        fallback_(FallbackOf(config_.fallback, generation_, options)),
        conditions_(options.condition_on_prev_tokens.value_or(config_.condition_on_prev_tokens)),
        samples_(std::ssize(samples)),
        features_(assets.log_mel.Compute(samples)),
        is_long_(features_.dim(1) > WindowFrames(model)),
        timestamps_(options.timestamps || config_.default_timestamps || is_long_),
        stream_(assets.tokenizer) {}

  absl::StatusOr<Transcript> Run() && {
    NPUKIT_RETURN_IF_ERROR(fallback_.Validate());
    NPUKIT_ASSIGN_OR_RETURN(previous_, EncodePrevious(assets_, options_.prompt, conditions_));
    NPUKIT_ASSIGN_OR_RETURN(start_,
                            config_.StartTokens(options_.language, options_.task, timestamps_));
    if (conditions_ && !config_.prompts_all_segments) Remember(std::span(previous_).subspan(1));
    has_history_ = !history_.empty();
    model_.TakeUsage();
    while (seek_ < features_.dim(1)) NPUKIT_RETURN_IF_ERROR(RunWindow());
    Write(stream_.Flush());
    result_.language = config_.LanguageOf(start_);
    result_.audio_seconds =
        static_cast<double>(samples_) / static_cast<double>(assets_.log_mel.sample_rate());
    result_.usage = model_.TakeUsage();
    result_.usage.prefill += aligning_;
    return std::move(result_);
  }

 private:
  absl::Status MakePrompt() {
    prompt_.clear();
    if (conditions_ && trusts_history_ && has_history_) {
      prompt_.assign(previous_.begin(),
                     config_.prompts_all_segments ? previous_.end() : previous_.begin() + 1);
      const int64_t kept =
          std::clamp<int64_t>(config_.max_positions / 2 - 1, 0, std::ssize(history_));
      prompt_.insert(prompt_.end(), history_.end() - kept, history_.end());
    } else if (previous_.size() > 1) {
      prompt_ = previous_;
    }
    prompt_.insert(prompt_.end(), start_.begin(), start_.end());
    if (seek_ == 0) result_.prompt_tokens = std::ssize(prompt_);
    if (std::ssize(prompt_) < config_.max_positions) return absl::OkStatus();
    return InvalidArgument("the prompt is too long: it makes ", prompt_.size(),
                           " tokens, and must leave room in the decoder's ", config_.max_positions);
  }

  absl::Status RunWindow() {
    const int64_t frames = std::min(features_.dim(1) - seek_, WindowFrames(model_));
    NPUKIT_ASSIGN_OR_RETURN(
        const WindowDecoder window,
        WindowDecoder::Encode(model_, config_, Slice(features_, 1, seek_, frames), adapter_));
    if (const auto open = std::ranges::find(start_, kUndetected); open != start_.end()) {
      NPUKIT_ASSIGN_OR_RETURN(*open, window.DetectLanguage());
    }
    NPUKIT_RETURN_IF_ERROR(MakePrompt());
    NPUKIT_ASSIGN_OR_RETURN(const std::optional<Completion> decoded, Decode(window));
    if (!decoded.has_value()) {
      result_.completion.reason = FinishReason::kEos;
      seek_ += frames;
      return absl::OkStatus();
    }
    const Completion& completion = *decoded;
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
      Remember(std::span(tokens_).subspan(segment.first_token, segment.token_count));
      has_history_ = true;
      for (int64_t i = 0; i < segment.token_count; ++i) keep(segment.first_token + i);
    }
    if (has_eos && !is_long_ && seek_ + split.advance >= features_.dim(1)) {
      keep(std::ssize(tokens_) - 1);
    }
    result_.completion.reason = completion.reason;
    seek_ += split.advance;
    return absl::OkStatus();
  }

  // Adds a segment to the history, without the start of the next that may follow its end.
  void Remember(std::span<const int32_t> segment) {
    const bool doubled =
        segment.size() > 2 && segment[segment.size() - 2] >= config_.rules.first_timestamp;
    history_.insert(history_.end(), segment.begin(), segment.end() - (doubled ? 1 : 0));
  }

  // Tries each temperature until the tokens pass. Gives nothing for a window that is silent.
  absl::StatusOr<std::optional<Completion>> Decode(const WindowDecoder& window) {
    bool may_be_silent = false;
    if (fallback_.no_speech_threshold) {
      NPUKIT_ASSIGN_OR_RETURN(
          const double probability,
          window.NoSpeechProbability({prompt_.begin(), prompt_.end() - std::ssize(start_) + 1}));
      may_be_silent = probability > *fallback_.no_speech_threshold;
    }
    const int64_t limit = NextTokenLimit();
    Completion completion;
    for (size_t attempt = 0; attempt < fallback_.temperatures.size(); ++attempt) {
      const double temperature = fallback_.temperatures[attempt];
      // As in transformers, once a window was sampled, the later ones do without beams too.
      if (temperature > 0) generation_.num_beams = 1;
      GenerationOptions options = generation_;
      options.max_new_tokens = limit;
      options.do_sample = temperature > 0;
      options.temperature = temperature;
      options.seed += attempt;
      ScoreLog log;
      NPUKIT_ASSIGN_OR_RETURN(completion, window.Generate(NextRequest(options, log)));
      trusts_history_ = temperature < kDistrustedTemperature;
      const bool is_unlikely =
          fallback_.logprob_threshold && log.MeanLogprob(tokens_) < *fallback_.logprob_threshold;
      if (is_unlikely && may_be_silent) return std::nullopt;
      const bool repeats =
          fallback_.compression_ratio_threshold &&
          CompressionRatio(tokens_, config_.vocab_size) > *fallback_.compression_ratio_threshold;
      if (!is_unlikely && !repeats) break;
    }
    return completion;
  }

  // The request refers to both arguments.
  Request NextRequest(const GenerationOptions& options, ScoreLog& log) {
    tokens_.clear();
    streamed_ = 0;
    Request request{.prompt = {.ids = prompt_}, .options = options};
    request.on_token = [this](const GeneratedToken& token) {
      tokens_.push_back(token.id);
      if (!fallback_.may_discard() &&
          std::ranges::count(generation_.eos_token_ids, token.id) == 0) {
        StreamUpTo(CountFinalTokens(tokens_, config_.rules.first_timestamp));
      }
      return true;
    };
    request.adjust_scores = [&](std::span<const int32_t> generated, std::span<float> scores) {
      if (timestamps_) config_.rules.Apply(generated, scores);
      if (fallback_.logprob_threshold) log.Record(options, generated, scores);
    };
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
  int32_t adapter_;
  Fallback fallback_;
  bool conditions_;
  int64_t samples_;
  Tensor features_;
  bool is_long_;
  bool timestamps_;
  TextStream stream_;
  // A window's prompt is made of the caller's text after <|startofprev|>, the segments so far, and
  // the tokens that say what to do.
  std::vector<int32_t> previous_;
  std::vector<int32_t> history_;
  std::vector<int32_t> start_;
  bool has_history_ = false;
  bool trusts_history_ = true;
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
                                             const TranscribeOptions& options, int32_t adapter,
                                             std::span<const float> samples) {
  return Transcription(model, assets, generation, options, adapter, samples).Run();
}

}  // namespace npukit::speech
