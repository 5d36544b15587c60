// Attention, and the write to its pools.
#include <algorithm>
#include <limits>
#include <set>
#include <vector>

#include "ATen/ops/cat.h"
#include "conformance/reference/ops/family.h"
#include "sdk/base/status.h"

namespace npukit::reference {
namespace {

// Bounds the size of a score matrix.
constexpr int64_t kMaxQueriesAtOnce = 128;

struct Span {
  int64_t start;
  int64_t end;

  int64_t size() const { return end - start; }
};

// Attention for one row of the batch.
class RowAttention {
 public:
  RowAttention(const Node& node, Operands in, int64_t row) : node_(node), in_(in), row_(row) {
    if (paged()) table_ = in[5].select(0, row).contiguous();
    const at::Tensor given = in[3].defined() ? in[3].select(0, row).contiguous() : at::Tensor();
    for (int64_t t = 0; t < in[0].size(1); ++t) {
      Span span{0, in[1].size(1)};
      if (given.defined()) {
        const int32_t* pair = given.const_data_ptr<int32_t>() + 2 * t;
        span = paged() ? Span{pair[0], pair[1]}
                       : Span{std::max(0, pair[0]), std::min<int64_t>(span.end, pair[1])};
      }
      spans_.push_back(span);
    }
  }

  // `y` is [T,H,D], and starts as zeros.
  absl::Status Run(const at::Tensor& y) const {
    const int64_t queries = std::ssize(spans_);
    for (int64_t t = 0; paged() && t < queries; ++t) {
      const absl::Status status = CheckPagedSpan(spans_[t]);
      if (status.ok()) continue;
      return WithContext(status, absl::StrCat("query (", row_, ",", t, ") has the span [",
                                              spans_[t].start, ",", spans_[t].end, ")"));
    }
    for (int64_t first = 0, end = 1; first < queries; first = end++) {
      Span keys = spans_[first];
      if (keys.size() <= 0) continue;
      // Queries go together only while their spans leave no gap, which might have no block.
      for (; end < std::min(queries, first + kMaxQueriesAtOnce); ++end) {
        const Span next = spans_[end];
        if (next.size() <= 0 || next.start > keys.end || next.end < keys.start) break;
        keys = {std::min(keys.start, next.start), std::max(keys.end, next.end)};
      }
      AttendGroup({first, end}, keys, y);
    }
    return absl::OkStatus();
  }

 private:
  bool paged() const { return node_.op == Op::kPagedAttention; }
  int64_t block_size() const { return in_[1].size(2); }
  int64_t BlockOf(int64_t key) const {
    return table_.const_data_ptr<int32_t>()[key / block_size() % table_.size(0)];
  }
  int64_t NextBlockStart(int64_t key) const { return (key / block_size() + 1) * block_size(); }

  absl::Status CheckPagedSpan(Span span) const {
    if (span.size() <= 0) return absl::OkStatus();
    const int64_t capacity = table_.size(0) * block_size();
    if (span.start < 0) return InvalidArgument("it starts before 0");
    if (span.size() > capacity) return InvalidArgument("the table holds ", capacity, " keys");
    if (in_[4].defined() && span.end > in_[4].size(3)) {
      return InvalidArgument("the bias covers ", in_[4].size(3), " keys");
    }
    for (int64_t key = span.start; key < span.end; key = NextBlockStart(key)) {
      const int64_t block = BlockOf(key);
      if (block >= 0 && block < in_[1].size(0)) continue;
      return InvalidArgument("key ", key, " lies in block ", block, ", and the pool has ",
                             in_[1].size(0), " blocks");
    }
    return absl::OkStatus();
  }

  // The keys or values of `keys`, as [G,1,S,D].
  at::Tensor Fetch(const at::Tensor& source, Span keys) const {
    if (!paged()) {
      const at::Tensor rows = source.select(0, row_).narrow(0, keys.start, keys.size());
      return Wide(rows).transpose(0, 1).unsqueeze(1);
    }
    std::vector<at::Tensor> pieces;
    for (int64_t key = keys.start; key < keys.end; key = NextBlockStart(key)) {
      const int64_t count = std::min(keys.end, NextBlockStart(key)) - key;
      pieces.push_back(source.select(0, BlockOf(key)).narrow(1, key % block_size(), count));
    }
    return Wide(at::cat(pieces, 1)).unsqueeze(1);
  }

  void AttendGroup(Span queries, Span keys, const at::Tensor& y) const {
    const at::Tensor v = Fetch(in_[2], keys);
    if (queries.size() > 1 && !std::isfinite(v.sum().item<double>())) {
      // A probability of zero would not hide this value from the queries that do not see it.
      for (int64_t t = queries.start; t < queries.end; ++t) AttendGroup({t, t + 1}, spans_[t], y);
      return;
    }
    const auto by_kv_head = [&](const at::Tensor& x) {
      return Wide(x).reshape({v.size(0), -1, queries.size(), x.size(2)});
    };
    const at::Tensor q = in_[0].select(0, row_).narrow(0, queries.start, queries.size());
    at::Tensor scores = by_kv_head(q.transpose(0, 1)).matmul(Fetch(in_[1], keys).transpose(2, 3));
    scores = scores.mul(node_.Float("scale"));
    if (const double cap = node_.Float("softcap"); cap > 0)
      scores = scores.div(cap).tanh().mul(cap);
    if (const at::Tensor& bias = in_[4]; bias.defined()) {
      scores = scores.add(by_kv_head(bias.select(0, row_ % bias.size(0))
                                         .narrow(1, queries.start, queries.size())
                                         .narrow(2, keys.start, keys.size())));
    }
    const at::Tensor hidden = scores.new_ones({queries.size(), keys.size()}, at::kBool);
    for (int64_t t = queries.start; t < queries.end; ++t) {
      bool* line = hidden.data_ptr<bool>() + (t - queries.start) * keys.size();
      std::fill_n(line + (spans_[t].start - keys.start), spans_[t].size(), false);
    }
    scores = scores.masked_fill(hidden, -std::numeric_limits<double>::infinity());
    if (paged() && in_[6].defined()) {
      const at::Tensor sinks = Wide(in_[6]).reshape({v.size(0), -1, 1, 1});
      scores = at::cat({scores, sinks.expand({-1, -1, queries.size(), 1})}, -1);
    }
    const at::Tensor weights = scores.softmax(-1).narrow(-1, 0, keys.size());
    y.narrow(0, queries.start, queries.size())
        .copy_(weights.matmul(v).flatten(0, 1).transpose(0, 1));
  }

  const Node& node_;
  Operands in_;
  int64_t row_;
  at::Tensor table_;
  std::vector<Span> spans_;
};

absl::StatusOr<Results> Attend(const Node& node, Operands in) {
  at::Tensor y = in[0].new_zeros(node.type.shape, at::kDouble);
  for (int64_t row = 0; row < y.size(0); ++row) {
    NPUKIT_RETURN_IF_ERROR(RowAttention(node, in, row).Run(y.select(0, row)));
  }
  return y;
}

}  // namespace

template <>
absl::StatusOr<Results> Evaluate<Op::kAttention>(const Node& node, Operands in) {
  return Attend(node, in);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kPagedAttention>(const Node& node, Operands in) {
  return Attend(node, in);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kKvWrite>(const Node& node, Operands in) {
  const at::Tensor& pool = in[0];
  const at::Tensor tokens = Rounded(in[1], node.type.dtype).flatten(0, 1);
  const at::Tensor slots = in[2].contiguous();
  const int64_t block_size = pool.size(2);
  std::set<int64_t> taken;
  for (int64_t token = 0; token < tokens.size(0); ++token) {
    const int64_t slot = slots.const_data_ptr<int32_t>()[token];
    if (slot < 0 || slot >= pool.size(0) * block_size) continue;
    if (!taken.insert(slot).second) return InvalidArgument("two tokens name slot ", slot);
    pool.select(0, slot / block_size).select(1, slot % block_size).copy_(tokens.select(0, token));
  }
  return pool;
}

}  // namespace npukit::reference
