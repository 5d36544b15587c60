#include "models/speech/speech_config.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "models/speech/languages.h"
#include "sdk/base/member_names.h"
#include "sdk/base/status.h"

namespace npukit::speech {
namespace {

using TokenTable = std::map<std::string, int32_t>;

int32_t CheckToken(const Settings& settings, std::string_view key, const Json& id, int64_t vocab) {
  if (id.is_int() && id.as_int() >= 0 && id.as_int() < vocab) {
    return static_cast<int32_t>(id.as_int());
  }
  settings.Reject(key, absl::StrCat("a token id must be from 0 to ", vocab - 1));
  return 0;
}

TokenTable ReadTable(const Settings& table, int64_t vocab) {
  TokenTable tokens;
  for (const std::string& key : MemberNames(table)) {
    tokens[key] = CheckToken(table, key, table.json()[key], vocab);
  }
  return tokens;
}

std::vector<int32_t> ReadForcedTokens(const Settings& settings, int64_t vocab) {
  constexpr std::string_view kKey = "forced_decoder_ids";
  constexpr std::string_view kForm = "it must be pairs of [position, token] that count up from 1";
  const Json& pairs = settings.json()[kKey];
  if (!pairs.is_null() && !pairs.is_array()) settings.Reject(kKey, kForm);
  std::vector<int32_t> tokens;
  for (const Json& pair : pairs.items()) {
    if (pair.size() != 2 || pair.at(0).as_int() != std::ssize(tokens) + 1) {
      settings.Reject(kKey, kForm);
    }
    tokens.push_back(pair.at(1).is_null() ? kUndetected
                                          : CheckToken(settings, kKey, pair.at(1), vocab));
  }
  return tokens;
}

absl::StatusOr<int32_t> LookUp(const TokenTable& table, std::string_view table_name,
                               std::string_view what, const std::string& given,
                               const std::string& key) {
  if (const auto found = table.find(key); found != table.end()) return found->second;
  if (table.empty()) {
    return InvalidArgument("the ", what, " cannot be set to \"", given,
                           "\": generation_config.json has no `", table_name, "`");
  }
  const auto name = [](std::string* out, const auto& entry) { *out += entry.first; };
  return InvalidArgument("unknown ", what, " \"", given, "\"; this model has ",
                         absl::StrJoin(table, ", ", name));
}

// The start token, the language and the task. Whatever is not known yet is kUndetected.
absl::StatusOr<std::vector<int32_t>> ChooseTokens(const SpeechConfig& config,
                                                  const std::string& language,
                                                  const std::string& task) {
  std::vector<int32_t> tokens = {config.start_token};
  if (language.empty() && task.empty()) {
    tokens.insert(tokens.end(), config.forced_tokens.begin(), config.forced_tokens.end());
    if (tokens.size() == 1) tokens.push_back(kUndetected);
    return tokens;
  }
  tokens.push_back(kUndetected);
  if (!language.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(tokens[1], LookUp(config.tokens_by_language, "lang_to_id", "language",
                                              language, LanguageCode(language)));
  }
  if (task.empty() && config.tokens_by_task.empty()) return tokens;
  const std::string chosen = task.empty() ? "transcribe" : task;
  NPUKIT_ASSIGN_OR_RETURN(tokens.emplace_back(),
                          LookUp(config.tokens_by_task, "task_to_id", "task", chosen, chosen));
  return tokens;
}

}  // namespace

absl::StatusOr<SpeechConfig> SpeechConfig::Read(const Settings& config,
                                                const Settings& generation) {
  const int64_t vocab = config.Size("vocab_size", 51865);
  const auto holder = [&](std::string_view key) {
    return generation.Has(key) ? generation : config;
  };
  const auto token = [&](std::string_view key) {
    const Json id = holder(key).json()[key];
    return CheckToken(holder(key), key, id.is_array() ? id.at(0) : id, vocab);
  };
  SpeechConfig speech{.start_token = token("decoder_start_token_id"),
                      .rules = {.eos = token("eos_token_id"), .first_timestamp = vocab},
                      .vocab_size = vocab,
                      .max_positions = config.Size("max_target_positions", 448),
                      .median_filter_width = config.Size("median_filter_width", 7),
                      .english_only = !generation.Bool("is_multilingual", true),
                      .tokens_by_task = ReadTable(generation.Child("task_to_id"), vocab),
                      .default_language = generation.String("language", ""),
                      .default_task = generation.String("task", ""),
                      .forced_tokens = ReadForcedTokens(holder("forced_decoder_ids"), vocab),
                      .default_timestamps = generation.Bool("return_timestamps", false)};
  for (const auto& [name, id] : ReadTable(generation.Child("lang_to_id"), vocab)) {
    speech.tokens_by_language[LanguageCode(name)] = id;
  }
  if (generation.Has("no_timestamps_token_id")) {
    const int32_t id = token("no_timestamps_token_id");
    speech.no_timestamps_token = id;
    speech.rules.first_timestamp = id + 1;
  }
  if (generation.Has("max_initial_timestamp_index")) {
    const int64_t index = generation.Int("max_initial_timestamp_index");
    if (index < 0) generation.Reject("max_initial_timestamp_index", "it must be 0 or more");
    speech.rules.max_initial = std::min(index, vocab);
  }
  if (speech.median_filter_width % 2 == 0) config.Reject("median_filter_width", "it must be odd");
  const auto threshold = [&](std::string_view key) {
    return generation.Has(key) ? std::optional(generation.Float(key)) : std::nullopt;
  };
  speech.fallback = {generation.json()["temperature"].is_array() ? generation.Floats("temperature")
                                                                 : std::vector<double>(),
                     threshold("compression_ratio_threshold"), threshold("logprob_threshold"),
                     threshold("no_speech_threshold")};
  speech.condition_on_prev_tokens = generation.Bool("condition_on_prev_tokens", false);
  speech.prompts_all_segments = generation.String("prompt_condition_type", "") == "all-segments";
  if (!speech.prompts_all_segments) generation.Require("prompt_condition_type", "first-segment");
  generation.Require("force_unique_generate_call", false);
  generation.Require("_detect_timestamp_from_logprob", true);
  NPUKIT_RETURN_IF_ERROR(generation.status());
  NPUKIT_RETURN_IF_ERROR(config.status());
  return speech;
}

absl::StatusOr<std::vector<int32_t>> SpeechConfig::StartTokens(std::string language,
                                                               std::string task,
                                                               bool timestamps) const {
  if (timestamps && rules.first_timestamp == vocab_size) {
    return InvalidArgument(
        "timestamps, and audio longer than one window, need a `no_timestamps_token_id` in "
        "generation_config.json, with timestamp tokens after it");
  }
  if (english_only) {
    if (!language.empty() && LanguageCode(language) != "en") {
      return InvalidArgument("the language is \"", language, "\", but this model is English-only");
    }
    if (!task.empty() && task != "transcribe") {
      return InvalidArgument("the task is \"", task,
                             "\", but this model is English-only and can only transcribe");
    }
    language = task = "";
  } else {
    if (language.empty()) language = default_language;
    if (task.empty()) task = default_task;
  }
  NPUKIT_ASSIGN_OR_RETURN(std::vector<int32_t> tokens, ChooseTokens(*this, language, task));
  if (tokens.back() == no_timestamps_token) tokens.pop_back();
  if (!timestamps && no_timestamps_token.has_value()) tokens.push_back(*no_timestamps_token);
  const int64_t kept = tokens_by_language.empty() || tokens.size() == 1 ? 1 : 2;
  tokens.erase(std::remove(tokens.begin() + kept, tokens.end(), kUndetected), tokens.end());
  return tokens;
}

std::string SpeechConfig::LanguageOf(const std::vector<int32_t>& tokens) const {
  if (english_only) return "en";
  for (const auto& [code, id] : tokens_by_language) {
    if (std::ranges::count(tokens, id) > 0) return code;
  }
  return "";
}

}  // namespace npukit::speech
