#include "models/inputs/image_tokens.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

// Repeats each image token as often as its image has features. `features` loses those images.
Tokens Expand(const Tokens& row, int32_t image_token, std::span<const Tensor>& features) {
  Tokens expanded;
  auto range = row.bidirectional.begin();
  for (int64_t t = 0; t < row.size(); ++t) {
    int64_t count = 1;
    if (row.ids[t] == image_token) {
      count = features.front().dim(0);
      features = features.subspan(1);
    }
    if (range != row.bidirectional.end() && t == range->begin)
      expanded.bidirectional.push_back({expanded.size()});
    expanded.ids.insert(expanded.ids.end(), count, row.ids[t]);
    if (!row.mask.empty()) expanded.mask.insert(expanded.mask.end(), count, row.mask[t]);
    if (range != row.bidirectional.end() && t + 1 == range->end) {
      expanded.bidirectional.back().end = expanded.size();
      ++range;
    }
  }
  return expanded;
}

}  // namespace

absl::Status InsertImages(std::span<const Tensor> features, int32_t image_token,
                          TokenBatch& batch) {
  int64_t placeholders = 0;
  for (const Tokens& row : batch) placeholders += std::ranges::count(row.ids, image_token);
  int64_t rows = 0;
  for (const Tensor& image : features) rows += image.dim(0);
  if (placeholders != rows) {
    if (placeholders != std::ssize(features)) {
      return InvalidArgument("there are ", features.size(), " images of ", rows,
                             " tokens in all, but the prompt has ", placeholders,
                             " image placeholders (token id ", image_token, ")");
    }
    std::span<const Tensor> rest = features;
    for (Tokens& row : batch) {
      if (!row.positions.empty() || !row.axis_positions.empty())
        return InvalidArgument("`position_ids` needs image tokens that are already expanded");
      row = Expand(row, image_token, rest);
    }
  }
  if (features.empty()) return absl::OkStatus();
  const Tensor all = Concat(features, 0);
  int64_t next = 0;
  for (Tokens& row : batch) {
    row.embeddings = all.Rows(next, std::ranges::count(row.ids, image_token));
    next += row.embeddings.dim(0);
    std::ranges::replace(row.ids, image_token, kEmbeddedToken);
  }
  return absl::OkStatus();
}

}  // namespace npukit
