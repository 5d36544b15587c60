#include "sdk/runtime/generation_options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "absl/strings/str_split.h"
#include "sdk/base/member_names.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"

namespace npukit {
namespace {

// The settings that a checkpoint may have. Each list is of names between spaces.
constexpr std::string_view kImplemented =
    "bad_words_ids begin_suppress_tokens bos_token_id decoder_start_token_id do_sample "
    "early_stopping eos_token_id forced_bos_token_id forced_eos_token_id length_penalty max_length "
    "max_new_tokens min_length min_new_tokens min_p no_repeat_ngram_size num_beams "
    "remove_invalid_values renormalize_logits repetition_penalty stop_strings suppress_tokens "
    "temperature top_k top_p";
// These are read by models/speech. Other models ignore them in transformers too.
constexpr std::string_view kForSpeech =
    "_detect_timestamp_from_logprob alignment_heads compression_ratio_threshold "
    "condition_on_prev_tokens force_unique_generate_call forced_decoder_ids is_multilingual "
    "lang_to_id language logprob_threshold max_initial_timestamp_index no_speech_threshold "
    "no_timestamps_token_id num_frames prev_sot_token_id prompt_condition_type return_timestamps "
    "task task_to_id";
// These say how the tokens are computed or reported, or where the file came from.
constexpr std::string_view kWithoutEffect =
    "_commit_hash _from_model_config _original_object_hash assistant_confidence_threshold "
    "assistant_early_exit assistant_lookbehind attn_implementation cache_config "
    "cache_implementation compile_config continuous_batching_config disable_compile dtype "
    "is_assistant low_memory max_cache_len max_matching_ngram_size num_assistant_tokens "
    "num_assistant_tokens_schedule output_attentions output_hidden_states output_logits "
    "output_scores pad_token_id prefill_chunk_size prompt_lookup_num_tokens "
    "return_dict_in_generate return_legacy_cache target_lookbehind torch_dtype "
    "transformers_version trust_remote_code use_cache use_mtp";

// A setting of transformers that is not implemented, and the value at which it does nothing.
struct Inactive {
  std::string_view key;
  std::optional<int> value;
  bool only_for_sampling = false;
};

constexpr auto kInactive = std::to_array<Inactive>({
    {"constraints"},
    {"diversity_penalty", 0},
    {"dola_layers"},
    {"encoder_no_repeat_ngram_size", 0},
    {"encoder_repetition_penalty", 1},
    {"epsilon_cutoff", 0, true},
    {"eta_cutoff", 0, true},
    {"exponential_decay_length_penalty"},
    {"force_words_ids"},
    {"guidance_scale", 1},
    {"num_beam_groups", 1},
    {"num_return_sequences", 1},
    {"penalty_alpha", 0},
    {"sequence_bias"},
    {"top_h", std::nullopt, true},
    {"typical_p", 1, true},
    {"watermarking_config"},
});

// `sampling` is the same file, and takes the errors that matter only to a request that samples.
void RefuseTheRest(const Settings& settings, const Settings& sampling) {
  std::vector<std::string_view> known;
  for (const std::string_view list : {kImplemented, kForSpeech, kWithoutEffect})
    std::ranges::copy(std::vector<std::string_view>(absl::StrSplit(list, ' ')),
                      std::back_inserter(known));
  for (const auto& [key, value, only_for_sampling] : kInactive) {
    (only_for_sampling ? sampling : settings).Require(key, value ? Json(*value) : Json());
    known.push_back(key);
  }
  if (settings.json()["cache_implementation"] == "quantized")
    settings.Reject("cache_implementation", "that changes the tokens and is not implemented");
  // A config.json holds the model's settings beside these.
  if (settings.Has("model_type")) return;
  for (const std::string& key : MemberNames(settings)) {
    if (std::ranges::count(known, key) > 0 || !settings.Has(key) || settings.json()[key] == false)
      continue;
    settings.Reject(key, absl::StrCat("this setting is unknown or not implemented; remove it",
                                      DidYouMean(key, known)));
    return;
  }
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
                            .length_penalty = settings.Float("length_penalty", 1),
                            .renormalize_logits = settings.Bool("renormalize_logits", false),
                            .remove_invalid_values = settings.Bool("remove_invalid_values", false)};
  if (json["early_stopping"] == "never") {
    options.early_stopping = EarlyStopping::kNever;
  } else if (settings.Bool("early_stopping", false)) {
    options.early_stopping = EarlyStopping::kAlways;
  }
  if (settings.Has("bad_words_ids") && !json["bad_words_ids"].is_array())
    settings.Reject("bad_words_ids", "it must be a list of lists of token ids");
  for (const Json& words : json["bad_words_ids"].items()) {
    const Settings entry(Json::Object({{"bad_words_ids", words}}), source);
    options.bad_words_ids.push_back(entry.Ints("bad_words_ids"));
    NPUKIT_RETURN_IF_ERROR(entry.status());
  }
  const Settings sampling(json, source);
  RefuseTheRest(settings, sampling);
  options.sampling_error = sampling.status();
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
  if (temperature != 0) status.Update(sampling_error);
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
