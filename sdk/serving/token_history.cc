#include "sdk/serving/token_history.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sdk/base/checksum.h"
#include "sdk/base/status.h"

namespace npukit::serving {

namespace {

void Push(Tokens& tokens, int32_t id, int32_t position) {
  tokens.ids.push_back(id);
  tokens.positions.push_back(position);
  for (std::vector<int32_t>& axis : tokens.axis_positions) axis.push_back(position);
}

}  // namespace

absl::StatusOr<TokenHistory> TokenHistory::Of(Tokens prompt, uint64_t salt) {
  if (prompt.Visible() != prompt.size())
    return Unsupported("the serving engine takes no masked tokens; leave them out");
  prompt.mask.clear();
  const std::vector<int32_t> given = std::exchange(prompt.positions, {});
  // With several axes, a token's position is the highest that any axis has reached.
  bool counts_up = true;
  for (int32_t t = 0, position = 0; t < prompt.size(); ++t) {
    if (prompt.axis_positions.empty()) position = t;
    for (const std::vector<int32_t>& axis : prompt.axis_positions) {
      position = std::max(position, axis[t]);
      counts_up &= axis[t] == t;
    }
    prompt.positions.push_back(position);
  }
  if (!given.empty() && given != prompt.positions)
    return Unsupported("the serving engine counts positions from 0; leave `positions` out");
  TokenHistory history;
  history.salt_ = salt;
  const auto embedded = std::ranges::find(prompt.ids, kEmbeddedToken);
  if (embedded != prompt.ids.end() || !counts_up || !prompt.bidirectional.empty()) {
    // Up to here, the prompt's keys are those of any text that starts as it does.
    int64_t plain = embedded - prompt.ids.begin();
    if (!prompt.bidirectional.empty()) plain = std::min(plain, prompt.bidirectional[0].begin);
    uint64_t hash = Checksum(prompt.embeddings.bytes(), salt);
    for (const TokenRange& range : prompt.bidirectional) {
      hash = Checksum(std::as_bytes(std::span(&range, 1)), hash);
      hash = Checksum(
          std::as_bytes(std::span(prompt.ids).subspan(range.begin, range.end - range.begin)), hash);
    }
    for (const std::vector<int32_t>& axis : prompt.axis_positions) {
      // Only departures from counting on are hashed, so a longer chat finds the blocks of a
      // shorter.
      for (int32_t t = 0; t < prompt.size(); ++t) {
        if (axis[t] == (t == 0 ? 0 : prompt.positions[t - 1] + 1)) continue;
        plain = std::min<int64_t>(plain, t);
        const std::array departure = {t, axis[t]};
        hash = Checksum(std::as_bytes(std::span(departure)), hash);
      }
      hash = Checksum("next axis", hash);
    }
    history.first_embedded_ = plain;
    history.embeddings_hash_ = hash;
  }
  history.tokens_ = std::move(prompt);
  return history;
}

void TokenHistory::Append(int32_t id) { Push(tokens_, id, tokens_.positions.back() + 1); }

Tokens TokenHistory::Slice(int64_t begin, int64_t end, std::span<const int32_t> proposed) const {
  const int64_t known = tokens_.size();
  Tokens part = tokens_.Sub(std::min(begin, known), std::min(end, known));
  for (int64_t t = std::max(begin, known); t < end; ++t)
    Push(part, proposed[t - known], static_cast<int32_t>(tokens_.positions.back() + t - known + 1));
  return part;
}

void TokenHistory::ExtendHashes(int64_t block_size, std::vector<uint64_t>& hashes) const {
  for (int64_t start = std::ssize(hashes) * block_size; start + block_size <= tokens_.size();
       start += block_size) {
    uint64_t seed = hashes.empty() ? salt_ : hashes.back();
    if (start + block_size > first_embedded_)
      seed = Checksum(std::as_bytes(std::span(&embeddings_hash_, 1)), seed);
    hashes.push_back(Checksum(std::as_bytes(ids().subspan(start, block_size)), seed));
  }
}

}  // namespace npukit::serving
