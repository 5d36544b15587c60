#ifndef NPUKIT_MODELS_TEXT_CHARSMAP_H_
#define NPUKIT_MODELS_TEXT_CHARSMAP_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace npukit::text {

// SentencePiece's precompiled normalization rules, applied as the `tokenizers` library does: by
// grapheme, where libsentencepiece takes the longest match.
class Charsmap {
 public:
  // `blob` is a 32-bit size in bytes, a double-array trie of that size, and then the replacements,
  // each ended by a zero byte.
  static absl::StatusOr<Charsmap> Parse(std::string_view blob);

  std::string Apply(std::string_view text) const;

 private:
  // The replacement of the shortest prefix of `key` that has one.
  std::optional<std::string_view> Find(std::string_view key) const;

  std::vector<uint32_t> units_;
  std::string replacements_;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_CHARSMAP_H_
