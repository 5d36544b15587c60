#ifndef NPUKIT_MODELS_SPEECH_SPEECH_CONFIG_H_
#define NPUKIT_MODELS_SPEECH_SPEECH_CONFIG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/speech/fallback.h"
#include "models/speech/timestamps.h"
#include "sdk/base/settings.h"

namespace npukit::speech {

// A placeholder for the language's token in a prompt, until the language has been detected.
inline constexpr int32_t kUndetected = -1;

// What a Whisper checkpoint says about generation, beyond GenerationOptions.
struct SpeechConfig {
  // A setting that would change the tokens and is not implemented is an error.
  static absl::StatusOr<SpeechConfig> Read(const Settings& config, const Settings& generation);

  // <|startoftranscript|> and the tokens that are forced after it. An empty `language` or `task`
  // leaves the choice to the checkpoint. The second token may be kUndetected.
  absl::StatusOr<std::vector<int32_t>> StartTokens(std::string language, std::string task,
                                                   bool timestamps) const;

  // The code of the language that `tokens` name, or empty.
  std::string LanguageOf(const std::vector<int32_t>& tokens) const;

  int32_t start_token = 0;
  std::optional<int32_t> no_timestamps_token;

  // A checkpoint without timestamps has its `first_timestamp` at `vocab_size`.
  TimestampRules rules;
  int64_t vocab_size = 0;
  int64_t max_positions = 0;
  int64_t median_filter_width = 0;

  bool english_only = false;
  std::map<std::string, int32_t> tokens_by_language;
  std::map<std::string, int32_t> tokens_by_task;

  // The defaults. `forced_tokens` follow the start token, and may hold kUndetected.
  std::string default_language;
  std::string default_task;
  std::vector<int32_t> forced_tokens;
  bool default_timestamps = false;
  Fallback fallback;
  bool condition_on_prev_tokens = false;

  // Whether a prompt stays before the earlier text of every window, or counts as the start of it.
  bool prompts_all_segments = false;
};

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_SPEECH_CONFIG_H_
