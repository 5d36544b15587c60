// How tokens are chosen. The fields mean what they mean in transformers' GenerationConfig.
// Public API.
#ifndef NPUKIT_SDK_RUNTIME_GENERATION_OPTIONS_H_
#define NPUKIT_SDK_RUNTIME_GENERATION_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit {

enum class EarlyStopping : uint8_t { kHeuristic, kAlways, kNever };

struct GenerationOptions {
  // Reads generation_config.json. A setting that is unknown or not implemented is an error, which
  // `source` is named in, unless it has the value at which it does nothing.
  static absl::StatusOr<GenerationOptions> FromJson(const Json& json, const std::string& source);

  absl::Status Validate() const;

  // The limit on new tokens after a prompt, when the cache holds `max_seq_len`.
  int64_t NewTokenLimit(int64_t prompt_length, int64_t max_seq_len) const;

  // If `max_new_tokens` and `max_length` are both 0, the limit is kDefaultNewTokens. `max_length`
  // and `min_length` count the prompt's tokens too.
  static constexpr int64_t kDefaultNewTokens = 128;
  int64_t max_new_tokens = 0;
  int64_t max_length = 0;
  int64_t min_new_tokens = 0;
  int64_t min_length = 0;
  std::vector<int64_t> eos_token_ids;
  std::vector<std::string> stop_strings;

  bool do_sample = false;
  double temperature = 1;
  int64_t top_k = 50;
  double top_p = 1;
  double min_p = 0;
  uint64_t seed = 0;

  double repetition_penalty = 1;
  int64_t no_repeat_ngram_size = 0;
  std::vector<std::vector<int64_t>> bad_words_ids;
  std::vector<int64_t> suppress_tokens;
  std::vector<int64_t> begin_suppress_tokens;
  std::optional<int64_t> forced_bos_token_id;
  std::vector<int64_t> forced_eos_token_ids;
  std::optional<int64_t> decoder_start_token_id;

  int64_t num_beams = 1;
  double length_penalty = 1;
  EarlyStopping early_stopping = EarlyStopping::kHeuristic;

  // If set, each token reports its log-probability and this many of the likeliest tokens.
  std::optional<int64_t> logprobs;

  bool renormalize_logits = false;
  bool remove_invalid_values = false;

  // Set by FromJson if the file has a setting for sampling that is not implemented. Validate gives
  // it only if the request samples.
  absl::Status sampling_error;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_GENERATION_OPTIONS_H_
