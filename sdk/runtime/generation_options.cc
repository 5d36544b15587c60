#include "sdk/runtime/generation_options.h"

#include <algorithm>
#include <cmath>

#include "sdk/base/settings.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

void RefuseWhatIsNotImplemented(const Settings& settings, const GenerationOptions& options) {
  for (const char* key : {"sequence_bias", "force_words_ids", "constraints", "dola_layers",
                          "exponential_decay_length_penalty", "watermarking_config"}) {
    settings.Require(key, Json());
  }
  for (const char* key : {"encoder_no_repeat_ngram_size", "diversity_penalty", "penalty_alpha"}) {
    settings.Require(key, 0);
  }
  for (const char* key : {"encoder_repetition_penalty", "num_beam_groups", "guidance_scale",
                          "num_return_sequences"}) {
    settings.Require(key, 1);
  }
  if (!options.do_sample) return;
  settings.Require("typical_p", 1);
  settings.Require("epsilon_cutoff", 0);
  settings.Require("eta_cutoff", 0);
  settings.Require("top_h", Json());
}

}  // namespace

absl::StatusOr<GenerationOptions> GenerationOptions::FromJson(const Json& json,
                                                              const std::string& source) {
  const Settings settings(json, source);
  const auto optional = [&](std::string_view key) {
    return settings.Has(key) ? std::optional(settings.Int(key)) : std::nullopt;
  };
  GenerationOptions options{.max_new_tokens = settings.Size("max_new_tokens", 0),
                            .max_length = settings.Size("max_length", 0),
                            .min_new_tokens = settings.Int("min_new_tokens", 0),
                            .min_length = settings.Int("min_length", 0),
                            .eos_token_ids = settings.Ints("eos_token_id"),
                            .stop_strings = settings.Strings("stop_strings"),
                            .do_sample = settings.Bool("do_sample", false),
                            .temperature = settings.Float("temperature", 1),
                            .top_k = settings.Int("top_k", 50),
                            .top_p = settings.Float("top_p", 1),
                            .min_p = settings.Float("min_p", 0),
                            .repetition_penalty = settings.Float("repetition_penalty", 1),
                            .no_repeat_ngram_size = settings.Int("no_repeat_ngram_size", 0),
                            .suppress_tokens = settings.Ints("suppress_tokens"),
                            .begin_suppress_tokens = settings.Ints("begin_suppress_tokens"),
                            .forced_bos_token_id = optional("forced_bos_token_id"),
                            .forced_eos_token_ids = settings.Ints("forced_eos_token_id"),
                            .decoder_start_token_id = optional("decoder_start_token_id"),
                            .num_beams = settings.Size("num_beams", 1),
                            .length_penalty = settings.Float("length_penalty", 1)};
  if (json["early_stopping"] == "never") {
    options.early_stopping = EarlyStopping::kNever;
  } else if (settings.Bool("early_stopping", false)) {
    options.early_stopping = EarlyStopping::kAlways;
  }
  for (const Json& words : json["bad_words_ids"].items()) {
    const Settings entry(Json::Object({{"bad_words_ids", words}}), source);
    options.bad_words_ids.push_back(entry.Ints("bad_words_ids"));
    NPUKIT_RETURN_IF_ERROR(entry.status());
  }
  RefuseWhatIsNotImplemented(settings, options);
  NPUKIT_RETURN_IF_ERROR(settings.status());
  return options;
}

absl::Status GenerationOptions::Validate() const {
  absl::Status status;
  const auto check = [&](bool holds, std::string_view name, auto value, std::string_view rule) {
    if (!holds) status.Update(InvalidArgument("`", name, "` is ", value, "; it must be ", rule));
  };
  check(max_new_tokens >= 0, "max_new_tokens", max_new_tokens, "positive");
  check(num_beams >= 1, "num_beams", num_beams, "positive");
  check(repetition_penalty > 0, "repetition_penalty", repetition_penalty, "positive");
  check(std::isfinite(length_penalty), "length_penalty", length_penalty, "finite");
  check(no_repeat_ngram_size >= 0, "no_repeat_ngram_size", no_repeat_ngram_size, "0 or more");
  check(logprobs.value_or(0) >= 0, "logprobs", logprobs.value_or(0), "0 or more");
  check(num_beams == 1 || stop_strings.empty(), "num_beams", num_beams, "1 with stop strings");
  if (!do_sample) return status;
  check(temperature >= 0 && std::isfinite(temperature), "temperature", temperature, "0 or more");
  check(top_k >= 0, "top_k", top_k, "0 (no limit) or more");
  check(top_p >= 0 && top_p <= 1, "top_p", top_p, "from 0 to 1");
  check(min_p >= 0 && min_p <= 1, "min_p", min_p, "from 0 to 1");
  check(num_beams == 1, "num_beams", num_beams, "1 when sampling");
  return status;
}

int64_t GenerationOptions::NewTokenLimit(int64_t prompt_length, int64_t max_seq_len) const {
  int64_t limit = max_new_tokens;
  if (limit == 0)
    limit = max_length > prompt_length ? max_length - prompt_length : kDefaultNewTokens;
  // The last token is never fed back, so it needs no room.
  return std::min(limit, max_seq_len + 1 - prompt_length);
}

}  // namespace npukit
