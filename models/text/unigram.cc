// The unigram model: of all ways to cut a word, take the one whose tokens' scores add up highest.
#include <algorithm>
#include <optional>
#include <ranges>

#include "models/text/subword_model.h"
#include "models/text/trie.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit::text {
namespace {

// SentencePiece scores an unknown character this far below the rarest token.
constexpr double kUnknownPenalty = 10;

class Unigram final : public SubwordModel {
 public:
  Unigram(Vocabulary tokens, std::vector<double> scores, const Settings& model)
      : SubwordModel(std::move(tokens)),
        scores_(std::move(scores)),
        unknown_score_(std::ranges::min(scores_) - kUnknownPenalty),
        byte_fallback_(model.Bool("byte_fallback", false)) {
    for (int32_t id = 0; id < vocabulary().size(); ++id) {
      trie_.Insert(vocabulary().Token(id).value_or(""), id);
    }
    if (!model.Has("unk_id")) return;
    const int64_t id = model.Int("unk_id");
    if (id < 0 || id >= vocabulary().size()) model.Reject("unk_id", "no token has that id");
    unknown_ = static_cast<int32_t>(id);
  }

  absl::Status Encode(std::string_view word, std::vector<int32_t>& ids) const override {
    const std::vector<Path> paths = BestPaths(word);
    std::vector<size_t> ends;
    for (size_t end = word.size(); end > 0; end = paths[end].begin) {
      const bool fuses =
          !ends.empty() && paths[end].id == unknown_ && paths[ends.back()].id == unknown_;
      if (!fuses) ends.push_back(end);
    }
    size_t begin = 0;
    for (const size_t end : ends | std::views::reverse) {
      const std::string_view piece = word.substr(begin, end - begin);
      begin = end;
      if (const std::optional<int32_t> id = vocabulary().Id(piece)) {
        ids.push_back(*id);
      } else if (!byte_fallback_ || !vocabulary().AppendByteTokens(piece, ids)) {
        if (unknown_ < 0) {
          return InvalidArgument("the vocabulary has neither `", piece, "` nor an unk_id");
        }
        ids.push_back(unknown_);
      }
    }
    return absl::OkStatus();
  }

 private:
  // The best way to reach an offset, and its last token.
  struct Path {
    double score = 0;
    size_t begin = 0;
    int32_t id = 0;
    bool found = false;
  };

  std::vector<Path> BestPaths(std::string_view word) const {
    std::vector<Path> paths(word.size() + 1);
    for (size_t begin = 0; begin < word.size();) {
      const auto offer = [&](size_t size, int32_t id, double score) {
        Path& best = paths[begin + size];
        score += paths[begin].score;
        if (best.found && score <= best.score) return;
        best = {.score = score, .begin = begin, .id = id, .found = true};
      };
      const size_t character = FirstCharacter(word.substr(begin)).size;
      bool known = false;
      trie_.ForEachPrefix(word.substr(begin), [&](size_t size, int32_t id) {
        offer(size, id, scores_[id]);
        known = known || size == character;
      });
      if (!known) offer(character, unknown_, unknown_score_);
      begin += character;
    }
    return paths;
  }

  std::vector<double> scores_;
  double unknown_score_;
  bool byte_fallback_;
  int32_t unknown_ = -1;
  Trie trie_;
};

}  // namespace

SubwordModelOr ReadUnigram(const Settings& model) {
  const Json& entries = model.json()["vocab"];
  if (!entries.is_array() || entries.size() == 0) {
    return InvalidArgument("`vocab` must be a list of [token, score]");
  }
  Vocabulary vocabulary;
  std::vector<double> scores;
  for (const Json& entry : entries.items()) {
    if (!entry.at(0).is_string() || !entry.at(1).is_number()) {
      return InvalidArgument("entry ", scores.size(), " of `vocab` must be [token, score]");
    }
    NPUKIT_RETURN_IF_ERROR(vocabulary.Add(entry.at(0).as_string(), std::ssize(scores)));
    scores.push_back(entry.at(1).as_double());
  }
  return std::make_unique<Unigram>(std::move(vocabulary), std::move(scores), model);
}

}  // namespace npukit::text
