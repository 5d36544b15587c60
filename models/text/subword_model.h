// The `model` of tokenizer.json: a vocabulary, and a rule that cuts a word into its tokens.
#ifndef NPUKIT_MODELS_TEXT_SUBWORD_MODEL_H_
#define NPUKIT_MODELS_TEXT_SUBWORD_MODEL_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "models/text/vocabulary.h"
#include "sdk/base/settings.h"

namespace npukit::text {

class SubwordModel {
 public:
  explicit SubwordModel(Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)) {}
  virtual ~SubwordModel() = default;

  // Appends the ids of `word`, which is valid UTF-8 and not empty. Thread-safe.
  virtual absl::Status Encode(std::string_view word, std::vector<int32_t>& ids) const = 0;

  const Vocabulary& vocabulary() const { return vocabulary_; }

 private:
  Vocabulary vocabulary_;
};

using SubwordModelOr = absl::StatusOr<std::unique_ptr<const SubwordModel>>;

// The caller checks the status of `model`, and puts the file's name before other errors.
SubwordModelOr ReadBpe(const Settings& model);
SubwordModelOr ReadUnigram(const Settings& model);
SubwordModelOr ReadWordPiece(const Settings& model);

// As ReadWordPiece, for a vocabulary that is stored apart.
std::unique_ptr<const SubwordModel> MakeWordPiece(Vocabulary vocabulary, const Settings& model);

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_SUBWORD_MODEL_H_
