// A request's prompt and new tokens, kept so that any stretch of them can be computed at any time.
#ifndef NPUKIT_SDK_SERVING_TOKEN_HISTORY_H_
#define NPUKIT_SDK_SERVING_TOKEN_HISTORY_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/runtime/tokens.h"

namespace npukit::serving {

class TokenHistory {
 public:
  // Refuses masked tokens, and position ids other than those of several axes. Hashes start from
  // `salt`.
  static absl::StatusOr<TokenHistory> Of(Tokens prompt, uint64_t salt);

  std::span<const int32_t> ids() const { return tokens_.ids; }
  int32_t position(int64_t index) const { return tokens_.positions[index]; }

  void Append(int32_t id);

  // The tokens from `begin` to `end`. Those past the last known one come from `proposed`.
  Tokens Slice(int64_t begin, int64_t end, std::span<const int32_t> proposed) const;

  // Adds a hash for each whole block that has none yet. It covers all the tokens up to the block's
  // end and, from the first embedded token on, all the prompt's embeddings and positions.
  void ExtendHashes(int64_t block_size, std::vector<uint64_t>& hashes) const;

 private:
  Tokens tokens_;
  uint64_t salt_ = 0;
  int64_t first_embedded_ = INT64_MAX;
  uint64_t embeddings_hash_ = 0;
};

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_TOKEN_HISTORY_H_
