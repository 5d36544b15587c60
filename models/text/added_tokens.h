#ifndef NPUKIT_MODELS_TEXT_ADDED_TOKENS_H_
#define NPUKIT_MODELS_TEXT_ADDED_TOKENS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "models/text/normalizer.h"
#include "models/text/offsets.h"
#include "models/text/tokenizer_config.h"
#include "models/text/trie.h"
#include "models/text/vocabulary.h"

namespace npukit::text {

// Tokens that are picked out of a text whole, before the subword model sees the rest.
class AddedTokens {
 public:
  // Either an added token with the text that it matched, or the normalized text between two such.
  struct Segment {
    std::optional<int32_t> id;
    AlignedText text;
  };

  struct Options {
    bool match_special = true;  // If not, the spelling of a special token is ordinary text.
  };

  // A token keeps its id in `base`, or takes the next free one. Of two with one spelling, the
  // later sets the flags.
  static absl::StatusOr<AddedTokens> Create(std::span<const AddedToken> tokens,
                                            const Vocabulary& base, Normalizer normalizer,
                                            Options options);

  using OnSegment = absl::FunctionRef<absl::Status(Segment)>;
  absl::Status Split(const AlignedText& text, OnSegment on_segment) const;

  std::optional<int32_t> Id(std::string_view content) const;
  const AddedToken* Find(int32_t id) const;

  // One more than the highest id, those of the base vocabulary included.
  int32_t size() const { return size_; }

 private:
  absl::Status Match(const Trie& trie, const AlignedText& source, OnSegment on_segment) const;

  Options options_;
  Normalizer normalizer_;
  absl::flat_hash_map<std::string, int32_t> ids_;
  absl::flat_hash_map<int32_t, AddedToken> tokens_;
  Trie raw_;
  Trie normalized_;
  int32_t size_ = 0;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_ADDED_TOKENS_H_
