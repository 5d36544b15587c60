// Public API. Text to token ids and back, from the tokenizer files of a Hugging Face checkpoint.
//
//   NPUKIT_ASSIGN_OR_RETURN(const Tokenizer tokenizer, Tokenizer::Load(folder));
//   NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> prompt, tokenizer.Encode("Hello"));
//   TextStream stream(tokenizer, prompt);
//   for (const int32_t id : generated) std::cout << stream.Push(id);
//   std::cout << stream.Flush();
#ifndef NPUKIT_MODELS_TEXT_TOKENIZER_H_
#define NPUKIT_MODELS_TEXT_TOKENIZER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace npukit {

// The tokens of a text of more bytes take much memory. Check it with `max_tokens` first.
inline constexpr size_t kLongTextBytes = 1 << 18;

struct EncodeOptions {
  // Adds what the tokenizer puts around a text, such as a BOS token. Turn it off for a rendered
  // chat, which spells those out. Special tokens within the text are recognised either way.
  bool add_special_tokens = true;

  // Stops with OutOfRange as soon as the text itself has more tokens than this. So does a word of
  // over 1 MiB that as many of the longest tokens could not spell.
  std::optional<int64_t> max_tokens;
};

struct DecodeOptions {
  bool skip_special_tokens = true;
};

// A token, and where it came from.
struct PlacedToken {
  int32_t id = 0;

  // transformers' token type id.
  int32_t type = 0;

  // Which text it is from: 0 for the first, 1 for the second, and -1 for a special token that goes
  // around them. The fields below have no meaning for such a special token.
  int32_t text = -1;

  // The index of its word, where the words are the pieces that the pre-tokenizer cut the text into.
  int32_t word = 0;

  // Its bytes in the text, without white space at either end.
  size_t begin = 0;
  size_t end = 0;
};

// One field of each token, as in Column(tokens, &PlacedToken::id).
std::vector<int32_t> Column(std::span<const PlacedToken> tokens, int32_t PlacedToken::* field);

// Immutable and thread-safe. Copies share one vocabulary.
class Tokenizer {
 public:
  // Reads tokenizer.json, or else vocab.json with merges.txt, a SentencePiece model, or vocab.txt.
  // The error is NotFound if the folder has none of them.
  static absl::StatusOr<Tokenizer> Load(const std::string& folder);

  // `text` must be UTF-8. Nothing is truncated or padded.
  absl::StatusOr<std::vector<int32_t>> Encode(std::string_view text,
                                              EncodeOptions options = {}) const;

  // As Encode without special tokens, but each token also has its word and its offsets in `text`.
  absl::StatusOr<std::vector<PlacedToken>> Place(std::string_view text) const;

  // Puts the special tokens around what Place gave for a text or a pair, and sets the types.
  std::vector<PlacedToken> Frame(std::span<const PlacedToken> text) const;
  absl::StatusOr<std::vector<PlacedToken>> Frame(std::span<const PlacedToken> first,
                                                 std::span<const PlacedToken> second) const;

  // Skips ids that have no token. Bytes that form no character become U+FFFD.
  std::string Decode(std::span<const int32_t> ids, DecodeOptions options = {}) const;

  // Tokens are spelled as in the vocabulary: "Ġthe", "▁the", "<|endoftext|>".
  std::optional<int32_t> TokenId(std::string_view token) const;
  std::optional<std::string> Token(int32_t id) const;

  // The token that has a role, such as "pad_token" or "mask_token".
  std::optional<int32_t> SpecialId(std::string_view role) const;

  // One more than the highest id, added tokens included.
  int32_t size() const;

 private:
  friend class TextStream;
  struct Impl;

  explicit Tokenizer(std::shared_ptr<const Impl> impl);

  std::shared_ptr<const Impl> impl_;
};

// Decodes ids as they arrive. Every piece is whole UTF-8, and the pieces add up to what Decode
// gives for all the ids. For one thread at a time.
class TextStream {
 public:
  explicit TextStream(Tokenizer tokenizer, DecodeOptions options = {});

  // Continues after `context`, whose own text is not returned. Given the prompt, the first new
  // word keeps the space before it.
  TextStream(Tokenizer tokenizer, std::span<const int32_t> context, DecodeOptions options = {});

  TextStream(TextStream&& other) noexcept;
  TextStream& operator=(TextStream&& other) noexcept;
  ~TextStream();

  // Returns the text that no later id can change, which may be none.
  std::string Push(int32_t id);

  // Returns what is still held back. Call it after the last id.
  std::string Flush();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_TEXT_TOKENIZER_H_
