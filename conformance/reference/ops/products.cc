// Matrix products and convolution.
#include <algorithm>
#include <vector>

#include "ATen/ops/arange.h"
#include "ATen/ops/conv2d.h"
#include "ATen/ops/stack.h"
#include "absl/functional/function_ref.h"
#include "conformance/reference/ops/family.h"

namespace npukit::reference {
namespace {

// How many elements of a weight are held as float64 at a time.
constexpr int64_t kSlabElements = int64_t{1} << 18;

// `weight_rows` gives `count` rows of the weight from `start`, as float64.
at::Tensor Project(const Node& node, Operands in,
                   absl::FunctionRef<at::Tensor(int64_t start, int64_t count)> weight_rows) {
  const int64_t depth = in[0].size(-1);
  const int64_t columns = node.type.dim(-1);
  const int64_t slab = std::max<int64_t>(1, kSlabElements / depth);
  const at::Tensor x = Wide(in[0]).reshape({-1, depth});
  const at::Tensor y = x.new_empty({x.size(0), columns});
  for (int64_t start = 0; start < columns; start += slab) {
    const int64_t count = std::min(slab, columns - start);
    y.narrow(1, start, count).copy_(x.mm(weight_rows(start, count).t()));
  }
  return Plus(Activate(node, Plus(y.reshape(node.type.shape), in[2])), in[3]);
}

// What unpacked codes stand for, before their zero point.
at::Tensor Decode(const std::string& element, const at::Tensor& codes) {
  if (element == "e4m3") return Wide(codes.view(at::kFloat8_e4m3fn));
  if (element == "e5m2") return Wide(codes.view(at::kFloat8_e5m2));
  if (element == "uint") return Wide(codes);
  // The magnitudes of e2m1 are 0, 0.5, 1, 1.5, 2, 3, 4 and 6, and bit 3 is the sign.
  const at::Tensor rank = Wide(codes.bitwise_and(7));
  const at::Tensor magnitude = rank.div(2).add(rank.sub(4).relu().div(2)).add(rank.eq(7));
  return magnitude.neg().where(codes.ge(8), magnitude);
}

at::Tensor Dequantize(const Node& node, Operands in, int64_t start, int64_t count) {
  const int64_t bits = node.Int("bits");
  const std::string& element = node.String("element");
  const at::Tensor blocks =
      at::arange(start, start + count, at::kLong).div(node.Int("block_rows"), "floor");
  const auto per_group = [&](const at::Tensor& x) {
    return Wide(x.index_select(0, blocks)).unsqueeze(2);
  };
  at::Tensor codes = in[1].narrow(0, start, count);
  if (bits == 4) codes = at::stack({codes.bitwise_and(15), codes.bitwise_right_shift(4)}, -1);
  codes = Decode(element, codes).reshape({count, in[4].size(1), -1});
  if (element == "uint")
    codes = in[5].defined() ? codes.sub(per_group(in[5])) : codes.sub(1 << (bits - 1));
  return codes.mul(per_group(in[4])).reshape({count, -1});
}

}  // namespace

template <>
absl::StatusOr<Results> Evaluate<Op::kLinear>(const Node& node, Operands in) {
  return Project(node, in,
                 [&](int64_t start, int64_t count) { return Wide(in[1].narrow(0, start, count)); });
}

template <>
absl::StatusOr<Results> Evaluate<Op::kQuantizedLinear>(const Node& node, Operands in) {
  return Project(node, in,
                 [&](int64_t start, int64_t count) { return Dequantize(node, in, start, count); });
}

template <>
absl::StatusOr<Results> Evaluate<Op::kMatmul>(const Node& node, Operands in) {
  return Wide(in[0]).matmul(Wide(node.Int("transpose_b") ? in[1].transpose(-1, -2) : in[1]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kConv>(const Node& node, Operands in) {
  const std::vector<int64_t> unpadded = {0, 0};
  const at::Tensor sums =
      at::conv2d(Bordered(node, in[0], 0).permute({0, 3, 1, 2}), Wide(in[1]).permute({0, 3, 1, 2}),
                 {}, node.Ints("stride"), unpadded, node.Ints("dilation"), node.Int("groups"));
  return Plus(Activate(node, Plus(sums.permute({0, 2, 3, 1}), in[2])), in[3]);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kExpertLinear>(const Node& node, Operands in) {
  const int64_t choices = in[2].size(1);
  const int64_t columns = node.type.dim(-1);
  const at::Tensor x = in[0].reshape({-1, in[0].size(-1)});
  const at::Tensor experts =
      (in[3].defined() ? in[2].masked_fill(in[3].eq(0).unsqueeze(1), -1) : in[2]).flatten();
  at::Tensor y = x.new_zeros({experts.size(0), columns}, at::kDouble);
  Node linear{.attributes = node.attributes};
  linear.attributes["activation"] = "none";
  for (int64_t expert = 0; expert < in[1].size(0); ++expert) {
    const at::Tensor pairs = experts.eq(expert).nonzero().flatten();
    if (pairs.numel() == 0) continue;
    const auto own = [&](int i) { return in[i].defined() ? in[i].select(0, expert) : in[i]; };
    const std::vector<at::Tensor> operands = {
        x.index_select(0, in[0].dim() == 2 ? pairs.div(choices, "floor") : pairs),
        own(1),
        {},
        {},
        own(4),
        own(5)};
    linear.type.shape = {pairs.numel(), columns};
    const auto multiply =
        node.Int("bits") == 0 ? Evaluate<Op::kLinear> : Evaluate<Op::kQuantizedLinear>;
    y.index_copy_(0, pairs, multiply(linear, operands)->values[0]);
  }
  return y.reshape(node.type.shape);
}

}  // namespace npukit::reference
