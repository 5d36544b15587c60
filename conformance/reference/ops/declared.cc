#include "conformance/reference/ops/declared.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ATen/ops/arange.h"
#include "ATen/ops/constant_pad_nd.h"
#include "sdk/base/status.h"

namespace npukit::reference {

namespace {

// Runs of `block` along the last axis keep `bits` fraction bits of their largest.
at::Tensor RoundedToBits(const at::Tensor& given, int bits, int64_t block, Rounding rounding) {
  const at::Tensor x = Wide(given);
  at::Tensor top = x.abs();
  if (block > 1) {
    const int64_t width = x.size(-1);
    top = at::constant_pad_nd(top, {0, (block - width % block) % block}).unflatten(-1, {-1, block});
    top = top.amax(-1, true).expand_as(top).flatten(-2).narrow(-1, 0, width);
  }
  const at::Tensor step = top.clamp(0x1p-126, 0x1p127).log2().floor().sub(bits).exp2();
  const at::Tensor steps = x.div(step);
  return (rounding == Rounding::kNearest ? steps.round() : steps.trunc()).mul(step);
}

// An input or a weight as an op reads it, in its own type. A weight may be huge, so it goes in
// parts.
at::Tensor AsStored(const at::Tensor& given, DType dtype, const Numerics& numerics) {
  if (!IsFloat(dtype) || IsFloat8(dtype) || numerics.StorageBits(dtype) == FractionBits(dtype))
    return given;
  const at::Tensor stored = given.clone(at::MemoryFormat::Contiguous);
  for (const at::Tensor& part : stored.view(-1).split(1 << 18))
    part.copy_(RoundedToBits(part, numerics.StorageBits(dtype), 1, numerics.rounding));
  return stored;
}

// From -1 to 1, with no pattern that a layer could pick up, and the same on every run.
at::Tensor Scatter(const at::Tensor& like) {
  return at::arange(like.numel(), at::kDouble)
      .square()
      .mul(std::numbers::phi)
      .sin()
      .reshape(like.sizes());
}

at::Tensor RowRms(const at::Tensor& y) { return y.square().mean(-1, true).sqrt(); }

// How many terms the op's longest sums have. 0 if it is no product.
double Depth(const Node& node, Operands in) {
  switch (node.op) {
    case Op::kLinear:
    case Op::kQuantizedLinear:
    case Op::kExpertLinear:
    case Op::kMatmul:
      return in[0].size(-1);
    case Op::kGatedDeltaRule:
      return in[1].size(-1) + in[1].size(1);
    case Op::kConv:
      return in[1].select(0, 0).numel();
    case Op::kAttention:
    case Op::kPagedAttention:
      return in[0].size(-1) +
             (in[3].defined() ? in[3].diff().max().clamp_min(0).item<int64_t>() : in[1].size(1));
    default:
      return 0;
  }
}

// The same for the sums outside products, which stay fp32 but may truncate too.
double VectorDepth(const Node& node, Operands in) {
  switch (node.op) {
    case Op::kSoftmax:
    case Op::kRmsNorm:
    case Op::kLayerNorm:
      return in[0].size(-1);
    case Op::kGroupNorm:
      return static_cast<double>(in[0].select(0, 0).numel()) / node.Int("groups");
    case Op::kMean:
      return in[0].size(node.Int("axis"));
    case Op::kPool:
      return NumElements(node.Ints("window"));
    default:
      return 0;
  }
}

// A unit in the last place is on average 0.72 * 2^-bits of a partial sum, and the partial sums walk
// from 0 to the result. Rounding to nearest errs by a unit over the root of 12, at random.
// Truncation takes half a unit off each partial sum, whose mean is half of the result plus a part
// that is independent of it, of 1/12 of its variance.
at::Tensor Accumulated(const at::Tensor& y, double depth, const Numerics& numerics) {
  const double roundings = std::ceil(depth / numerics.accumulate_every);
  const double unit = std::ldexp(0.72, -numerics.accumulator_bits);
  const at::Tensor noise = Scatter(y).mul(RowRms(y)).mul(std::numbers::sqrt2);
  if (numerics.accumulator_rounding == Rounding::kNearest)
    return y.add(noise, unit * std::sqrt(roundings / 24));
  const double loss = std::min(1.0, roundings * unit / 2);
  return y.mul(1 - loss / 2).add(noise, loss / std::sqrt(12));
}

// An approximation errs on one side, by anything up to its declared error.
at::Tensor Approximated(const at::Tensor& y, const Node& node, const Numerics& numerics) {
  const auto off = [&](std::string_view function, const auto& measure) {
    const double error = numerics.Function(function).error;
    return error == 0 ? y : y.add(Scatter(y).add(1).mul(measure()), error / 2);
  };
  const auto relative = [&] { return y; };
  const auto mixed = [&] { return y.abs().clamp_min(1); };
  if (node.attributes.contains("activation")) return off(node.String("activation"), mixed);
  switch (node.op) {
    case Op::kUnary: {
      const std::string& function = node.String("function");
      return function == "exp" || function == "sqrt" ? off(function, relative)
                                                     : off(function, mixed);
    }
    case Op::kRopeTable:
      return off(numerics.Function("sin").error > numerics.Function("cos").error ? "sin" : "cos",
                 mixed);
    case Op::kSoftmax:
      return off("exp", relative);
    case Op::kAttention:
    case Op::kPagedAttention: {
      const double capping = std::max(0.0, node.Float("softcap")) * numerics.Function("tanh").error;
      return y.add(Scatter(y).mul(RowRms(y)), numerics.Function("exp").error + capping);
    }
    default:
      return node.attributes.contains("epsilon") ? off("sqrt", relative) : y;
  }
}

}  // namespace

absl::StatusOr<Results> EvaluateAsDeclared(const Graph& graph, const Node& node, Operands in,
                                           const Numerics& numerics, Evaluator evaluate) {
  const double depth = Depth(node, in);
  std::vector<at::Tensor> operands(in.begin(), in.end());
  // Computed operands were rounded as results. A weight's error is the same at every position, so
  // unlike theirs, it does not shrink in a mean.
  const bool moves = DefinitionOf(node.op).result == OpDefinition::Result::kMoved;
  for (size_t i = 0; !moves && i < node.operands.size(); ++i) {
    if (node.operands[i] == kNoValue) continue;
    const Node& source = graph.nodes[node.operands[i]];
    if (source.op == Op::kWeight || source.op == Op::kInput)
      operands[i] = AsStored(operands[i], source.type.dtype, numerics);
  }
  // One bit fewer in the first operand stands for the rounding of the second, which may be huge.
  const bool rounds_operands = depth > 0 && (numerics.operand_bits < 23 || numerics.block_size > 1);
  const bool rounds_second =
      rounds_operands && (numerics.block_size > 1 ||
                          numerics.operand_bits < FractionBits(graph.type(node.operands[1]).dtype));
  const auto as_operand = [&](const at::Tensor& x) {
    return RoundedToBits(x, numerics.operand_bits - rounds_second, numerics.block_size,
                         numerics.rounding);
  };
  // The first operand and the first result of a recurrence are its state.
  const size_t first = node.op == Op::kGatedDeltaRule ? 1 : 0;
  if (rounds_operands) operands[2 * first] = as_operand(operands[2 * first]);
  NPUKIT_ASSIGN_OR_RETURN(Results results, evaluate(node, operands));
  at::Tensor& y = results.values[first];
  const DType dtype = node.type.dtype;
  if (node.op == Op::kKvWrite || !IsFloat(dtype) || IsFloat8(dtype) || y.dim() == 0) return results;
  y = Approximated(y, node, numerics);
  if (depth > 0) y = Accumulated(y, depth, numerics);
  if (const double terms = VectorDepth(node, in); terms > 0) y = Accumulated(y, terms, Numerics());
  // And so for the later products of attention and of a recurrence.
  if (rounds_operands && (node.attributes.contains("softcap") || first > 0)) y = as_operand(y);
  if (!numerics.StoresExactly(dtype))
    y = RoundedToBits(y, numerics.StorageBits(dtype), 1, numerics.rounding);
  if (numerics.flushes_subnormals && dtype == DType::kF16)
    y = y.masked_fill(y.abs().lt(0x1p-14), 0);
  return results;
}

}  // namespace npukit::reference
