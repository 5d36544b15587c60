#include "sdk/runtime/tokens.h"

#include <algorithm>

namespace npukit {

int64_t Tokens::Visible() const { return size() - std::ranges::count(mask, 0); }

int64_t Tokens::LeftPadding() const {
  return std::ranges::find_if(mask, [](int32_t value) { return value != 0; }) - mask.begin();
}

Tokens Tokens::Sub(int64_t begin, int64_t end) const {
  const auto cut = [&](const std::vector<int32_t>& values) {
    return values.empty() ? values : std::vector(values.begin() + begin, values.begin() + end);
  };
  Tokens part{.ids = cut(ids), .positions = cut(positions), .mask = cut(mask)};
  for (const std::vector<int32_t>& axis : axis_positions) part.axis_positions.push_back(cut(axis));
  if (const int64_t embedded = std::ranges::count(part.ids, kEmbeddedToken); embedded > 0) {
    part.embeddings =
        embeddings.Rows(std::count(ids.begin(), ids.begin() + begin, kEmbeddedToken), embedded);
  }
  for (const TokenRange& range : bidirectional) {
    if (range.begin >= begin && range.end <= end) {
      part.bidirectional.push_back({range.begin - begin, range.end - begin});
    }
  }
  return part;
}

}  // namespace npukit
