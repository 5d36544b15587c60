// What the small files beside a vocabulary say: tokenizer_config.json, special_tokens_map.json and
// added_tokens.json.
#ifndef NPUKIT_MODELS_TEXT_TOKENIZER_CONFIG_H_
#define NPUKIT_MODELS_TEXT_TOKENIZER_CONFIG_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/settings.h"

namespace npukit::text {

struct AddedToken {
  // Reads a string, or an object with `content` and flags. `source` names it in errors.
  static absl::StatusOr<AddedToken> Read(const Json& value, std::string_view source,
                                         const AddedToken& defaults);

  std::string content;
  bool special = false;
  bool normalized = false;   // Matches normalized text, not the text as given.
  bool single_word = false;  // Does not match within a word.
  bool lstrip = false;       // Swallows the white space before it.
  bool rstrip = false;
};

// The transformers tokenizer class, where that implies settings or a pipeline.
enum class TokenizerClass : uint8_t {
  kGeneric,
  kBert,
  kClip,
  kGemma,
  kGpt2,
  kLlama,
  kQwen2,
  kRoberta,
  kT5,
  kWhisper
};

struct TokenizerConfig {
  // Every file is optional.
  static absl::StatusOr<TokenizerConfig> Load(const std::string& folder);

  // The spelling of a token such as "bos_token", or "".
  std::string Named(std::string_view name) const;

  Settings settings;  // All of tokenizer_config.json.
  TokenizerClass tokenizer_class = TokenizerClass::kGeneric;
  bool keeps_pipeline = false;          // For this model type, transformers ignores the class.
  std::map<int64_t, AddedToken> added;  // By id.
  bool overrides_added = false;         // Whether `added` takes precedence over tokenizer.json.
  std::vector<std::pair<std::string, AddedToken>> named;
  std::vector<AddedToken> extra_special;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_TOKENIZER_CONFIG_H_
