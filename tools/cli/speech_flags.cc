#include "tools/cli/speech_flags.h"

#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "models/speech/subtitles.h"
#include "sdk/base/status.h"
#include "tools/cli/usage_report.h"

namespace npukit {
namespace {

Json SegmentsJson(const Transcript& transcript) {
  Json list = Json::Array();
  for (const TranscriptSegment& segment : transcript.segments) {
    list.Append(Json::Object({{"start", segment.start_seconds},
                              {"end", segment.end_seconds},
                              {"text", segment.text},
                              {"first_token", segment.first_token},
                              {"token_count", segment.token_count}}));
  }
  return list;
}

// Time to the first token means little when there are many windows, so this gives the whole.
std::string Summary(const Transcript& transcript, const std::string& device) {
  Usage total = transcript.usage.prefill;
  total += transcript.usage.decode;
  const auto line = [&](const std::string& where, double seconds) {
    return seconds > 0 ? absl::StrFormat("%s: %.2f ms, %.1f times real time\n", where,
                                         seconds * 1e3, transcript.audio_seconds / seconds)
                       : "";
  };
  return absl::StrFormat("%.1f s of audio%s%s\n%s%s", transcript.audio_seconds,
                         transcript.language.empty() ? "" : ", language ", transcript.language,
                         line("simulated on " + device, total.counter("seconds")),
                         line("on this host", total.host_seconds));
}

absl::Status OnlyForWhisper() {
  return InvalidArgument(
      "--temperatures, the thresholds and --condition-on-prev-tokens are for Whisper, with --audio "
      "FILE");
}

}  // namespace

void SpeechFlags::Declare(Flags& flags) {
  flags.Group("Speech (--prompt is text that is taken to precede the audio)");
  flags.Add("--audio", &audio_, "A WAV, FLAC, OGG or MP3 file, for Whisper, Wav2Vec2 or AST");
  flags.Add("--language", &language_, "The spoken language, as de or German (default: detect it)");
  flags.Add("--task", &task_, "transcribe (default), or translate into English");
  flags.Add("--timestamps", &timestamps_, "Cut the text into timed segments");
  flags.Add("--format", &format_, "text (default), json or srt");
  flags.Add("--temperatures", &temperatures_,
            "X,X...: decode a window that fails a threshold again at the next of these");
  flags.Add("--compression-ratio-threshold", &compression_ratio_threshold_,
            "A window fails if its tokens compress better than this");
  flags.Add("--logprob-threshold", &logprob_threshold_,
            "A window fails if its mean log-probability is below this");
  flags.Add("--no-speech-threshold", &no_speech_threshold_,
            "Skip a window that fails the last if silence is likelier than this");
  flags.Add("--condition-on-prev-tokens", &condition_on_prev_tokens_,
            "Prompt each window with the text before it");
}

bool SpeechFlags::has_fallback() const {
  return !temperatures_.empty() || compression_ratio_threshold_ || logprob_threshold_ ||
         no_speech_threshold_ || condition_on_prev_tokens_;
}

absl::Status SpeechFlags::Resolve(bool json) {
  if (audio_.empty() && (timestamps_ || !language_.empty() || !task_.empty() || !format_.empty())) {
    return InvalidArgument("--language, --task, --timestamps and --format need --audio FILE");
  }
  if (audio_.empty() && has_fallback()) return OnlyForWhisper();
  if (format_.empty()) format_ = json ? "json" : "text";
  if (format_ != "text" && format_ != "json" && format_ != "srt") {
    return InvalidArgument("--format is \"", format_, "\"; it must be text, json or srt");
  }
  if (json && format_ != "json")
    return InvalidArgument("--json does not go with --format ", format_);
  return absl::OkStatus();
}

absl::StatusOr<bool> SpeechFlags::OnlyJson() const {
  if (timestamps_ || !language_.empty() || !task_.empty() || format_ == "srt")
    return InvalidArgument("--language, --task, --timestamps and --format srt are for Whisper");
  if (has_fallback()) return OnlyForWhisper();
  return format_ == "json";
}

absl::StatusOr<TranscribeOptions> SpeechFlags::Options(const PromptFlags& prompt) const {
  TranscribeOptions options{.language = language_,
                            .task = task_,
                            .timestamps = timestamps_ || format_ == "srt",
                            .compression_ratio_threshold = compression_ratio_threshold_,
                            .logprob_threshold = logprob_threshold_,
                            .no_speech_threshold = no_speech_threshold_};
  if (condition_on_prev_tokens_) options.condition_on_prev_tokens = true;
  for (const std::string_view each : absl::StrSplit(temperatures_, ',', absl::SkipEmpty())) {
    if (!absl::SimpleAtod(each, &options.temperatures.emplace_back()))
      return InvalidArgument("--temperatures is \"", temperatures_,
                             "\"; it must be numbers, as in 0,0.2,0.4");
  }
  NPUKIT_ASSIGN_OR_RETURN(const Prompt plain, prompt.PlainPrompt("--audio"));
  options.prompt = plain.text;
  options.adapter = plain.adapter;
  if (format_ != "text") return options;
  if (timestamps_) {
    options.on_segment = [](const TranscriptSegment& segment) {
      std::cout << FormatSegment(segment) << '\n' << std::flush;
    };
  } else {
    options.on_text = [](std::string_view text) { std::cout << text << std::flush; };
  }
  return options;
}

void SpeechFlags::Print(const Transcript& transcript, Json json, const std::string& device) const {
  if (format_ == "text") {
    std::cout << (timestamps_ ? "\n" : "\n\n") << Summary(transcript, device);
    return;
  }
  if (format_ == "srt") {
    std::cout << FormatSrt(transcript) << std::flush;
    std::cerr << Summary(transcript, device);
    return;
  }
  json.Set("language", transcript.language.empty() ? Json() : Json(transcript.language));
  json.Set("audio_seconds", transcript.audio_seconds);
  if (!transcript.segments.empty()) json.Set("segments", SegmentsJson(transcript));
  if (!transcript.token_seconds.empty()) {
    json.Set("token_timestamps", Json::ArrayOf(transcript.token_seconds));
  }
  json.Set("simulated", SimulatedJson(transcript.usage));
  json.Set("host", HostJson(transcript.usage));
  PrintJson(json);
}

}  // namespace npukit
