// The gated delta rule, one token after another.
#include <algorithm>
#include <map>

#include "conformance/reference/ops/family.h"
#include "sdk/base/status.h"

namespace npukit::reference {

template <>
absl::StatusOr<Results> Evaluate<Op::kGatedDeltaRule>(const Node& node, Operands in) {
  const at::Tensor& pool = in[0];
  const int64_t tokens = in[3].size(1);
  const auto entry = [&](int operand, int64_t row) { return in[operand][row].item<int64_t>(); };
  const auto is_slot = [&](int64_t slot) { return slot >= 0 && slot < pool.size(0); };
  std::map<int64_t, int64_t> writers;
  for (const int operand : {7, 6}) {
    for (int64_t row = 0; row < in[3].size(0); ++row) {
      const int64_t slot = entry(operand, row);
      if (entry(8, row) <= 0 || !is_slot(slot)) continue;
      if (operand == 7) writers.emplace(slot, row);
      if (writers.contains(slot) && writers[slot] != row)
        return InvalidArgument("slot ", slot, " is the target of one row, and another uses it");
    }
  }
  const at::Tensor outputs = pool.new_zeros(in[3].sizes(), at::kDouble);
  for (int64_t row = 0; row < in[3].size(0); ++row) {
    const int64_t length = std::min(entry(8, row), tokens);
    if (length <= 0) continue;
    // Each of these is [T,H,1,size], so that a token's part is a row vector for every head.
    const auto by_head = [&](int operand) {
      const at::Tensor x = Wide(in[operand][row]).reshape({tokens, in[operand].size(2), 1, -1});
      return x.repeat_interleave(pool.size(1) / x.size(1), 1);
    };
    const at::Tensor q = by_head(1);
    const at::Tensor k = by_head(2);
    const at::Tensor v = by_head(3);
    const at::Tensor decay = by_head(4);
    const at::Tensor beta = by_head(5);
    const at::Tensor state = pool.new_zeros(pool.sizes().slice(1), at::kDouble);
    if (is_slot(entry(6, row))) state.copy_(pool[entry(6, row)]);
    for (int64_t t = 0; t < length; ++t) {
      state.mul_(decay[t]);
      state.addcmul_(k[t].transpose(1, 2), v[t].sub(k[t].bmm(state)).mul(beta[t]));
      outputs[row][t].copy_(q[t].bmm(state).squeeze(1));
    }
    if (is_slot(entry(7, row))) pool[entry(7, row)].copy_(state);
  }
  return Results({pool, outputs});
}

}  // namespace npukit::reference
