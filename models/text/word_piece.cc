// WordPiece: take the longest token that fits, again and again. If none fits, the word is unknown.
#include <optional>
#include <string>

#include "models/text/subword_model.h"
#include "models/text/trie.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit::text {
namespace {

class WordPiece final : public SubwordModel {
 public:
  WordPiece(Vocabulary tokens, const Settings& model)
      : SubwordModel(std::move(tokens)),
        max_characters_(model.Size("max_input_chars_per_word", 100)),
        unknown_(vocabulary().Id(model.String("unk_token", "[UNK]")).value_or(-1)) {
    if (unknown_ < 0) model.Reject("unk_token", "name a token of the vocabulary");
    const std::string prefix = model.String("continuing_subword_prefix", "##");
    for (int32_t id = 0; id < vocabulary().size(); ++id) {
      const std::string_view token = vocabulary().Token(id).value_or("");
      starts_.Insert(token, id);
      if (token.starts_with(prefix)) continuations_.Insert(token.substr(prefix.size()), id);
    }
  }

  absl::Status Encode(std::string_view word, std::vector<int32_t>& ids) const override {
    const size_t before = ids.size();
    if (CountCharacters(word) > max_characters_ || !AppendPieces(word, ids)) {
      ids.resize(before);
      ids.push_back(unknown_);
    }
    return absl::OkStatus();
  }

 private:
  bool AppendPieces(std::string_view word, std::vector<int32_t>& ids) const {
    for (const Trie* trie = &starts_; !word.empty(); trie = &continuations_) {
      const auto [size, id] = trie->LongestPrefix(word);
      if (size == 0) return false;
      ids.push_back(id);
      word.remove_prefix(size);
    }
    return true;
  }

  size_t max_characters_;
  int32_t unknown_;
  Trie starts_;
  Trie continuations_;
};

}  // namespace

SubwordModelOr ReadWordPiece(const Settings& model) {
  NPUKIT_ASSIGN_OR_RETURN(Vocabulary vocabulary, Vocabulary::Read(model.json()["vocab"]));
  return MakeWordPiece(std::move(vocabulary), model);
}

std::unique_ptr<const SubwordModel> MakeWordPiece(Vocabulary vocabulary, const Settings& model) {
  return std::make_unique<WordPiece>(std::move(vocabulary), model);
}

}  // namespace npukit::text
