// Offsets: which bytes of the input each token stands for. AlignedText follows the input through
// the normalizer and the pre-tokenizer as far as each word, and LocateTokens goes on within a word.
#ifndef NPUKIT_MODELS_TEXT_OFFSETS_H_
#define NPUKIT_MODELS_TEXT_OFFSETS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npukit::text {

// Text on its way through a tokenizer, like NormalizedString in the `tokenizers` library. If it is
// aligned, each of its bytes records which bytes of the input it came from. If it is not, it
// records nothing, and costs no more than a string.
class AlignedText {
 public:
  struct Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  AlignedText() = default;
  static AlignedText Unaligned(std::string_view text);
  static AlignedText Aligned(std::string_view input);

  const std::string& text() const { return text_; }

  // Where in the input the bytes from `begin` to `end` came from. There must be at least one. The
  // result is zeros if the text is not aligned.
  Range Origin(size_t begin, size_t end) const;

  AlignedText Sub(size_t begin, size_t end) const;

  // `part` is a view of text().
  AlignedText Sub(std::string_view part) const;

  void Append(const AlignedText& other);

  // Appends `replacement`, to stand for the bytes of `source` from `begin` to `end`.
  void AppendFor(std::string_view replacement, const AlignedText& source, size_t begin, size_t end);

  // A copy with `prefix` before it, aligned with the first character. Empty text stays empty.
  AlignedText Prefixed(std::string_view prefix) const;

  // Applies `rewrite` and keeps the alignment. That needs a rule that treats each character, or
  // each grapheme, on its own.
  AlignedText Map(const std::function<std::string(std::string_view)>& rewrite) const;

 private:
  std::string text_;

  // One for each byte of the text, or empty if it is not aligned.
  std::vector<Range> origins_;
};

struct Offsets {
  size_t begin = 0;
  size_t end = 0;
};

// Which bytes of `word` each of its tokens covers, found by matching their spellings. A token whose
// spelling does not match is the unknown token, and covers the bytes up to the next token. No range
// is empty.
std::vector<Offsets> LocateTokens(std::string_view word,
                                  std::span<const std::string_view> spellings);

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_OFFSETS_H_
