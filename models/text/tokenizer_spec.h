// Reads each kind of tokenizer file into one description, which has the form of tokenizer.json.
#ifndef NPUKIT_MODELS_TEXT_TOKENIZER_SPEC_H_
#define NPUKIT_MODELS_TEXT_TOKENIZER_SPEC_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/text/subword_model.h"
#include "models/text/tokenizer_config.h"
#include "sdk/base/json.h"

namespace npukit::text {

struct TokenizerSpec {
  std::string path;  // The main file's path, which errors name.
  std::unique_ptr<const SubwordModel> model;
  std::vector<AddedToken> added;  // In the order of their ids.
  Json normalizer;
  Json pre_tokenizer;
  Json post_processor;
  Json decoder;
  // The special tokens before and after a text, for the kinds of file that have no post-processor.
  std::vector<std::string> before;
  std::vector<std::string> after;
  // The marks in the spelling of the model's tokens: the prefix of one that continues a word, such
  // as "##", and the suffix of one that ends a word, such as "</w>".
  std::string subword_prefix;
  std::string word_suffix;
  bool is_bpe = false;
};

// Reads the first kind of file that `folder` has, and applies `config` to it.
absl::StatusOr<TokenizerSpec> ReadTokenizerSpec(const std::string& folder,
                                                const TokenizerConfig& config);

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_TOKENIZER_SPEC_H_
