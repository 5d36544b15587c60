#include "conformance/judge/product_bounds.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/quant/quantized_type.h"
#include "sdk/tensor/layout.h"

namespace npukit::conformance {

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// No activation has a steeper slope. The steepest, gelu's, is 1.13.
constexpr double kSlope = 1.2;

// How often a running softmax is taken to rescale an accumulator: the maximum seldom rises.
constexpr double kRescalings = 8;

// The largest power of two that divides `value`. Infinite for zero and for what is not finite.
double Quantum(double value) {
  if (!std::isnormal(value)) return kInfinity;
  const auto bits = std::bit_cast<uint64_t>(value);
  const int zeros = std::countr_zero(bits | uint64_t{1} << 52);
  return std::bit_cast<double>(((bits >> 52 & 0x7FF) - 52 + zeros) << 52);
}

double Quantum(std::span<const double> values) {
  double quantum = kInfinity;
  for (const double value : values) quantum = std::min(quantum, Quantum(value));
  return quantum;
}

// For each run of `width` values, the sum of `term` over them.
template <typename Term>
Values SumRows(const Values& values, int64_t width, Term term) {
  Values sums(values.size() / width);
  for (size_t row = 0; row < sums.size(); ++row) {
    for (int64_t i = 0; i < width; ++i) sums[row] += term(values[row * width + i]);
  }
  return sums;
}

Values Nonzeros(const Values& values, int64_t width) {
  return SumRows(values, width, [](double x) { return x != 0; });
}

Values Lengths(const Values& values, int64_t width) {
  Values lengths = SumRows(values, width, [](double x) { return x * x; });
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

Tensor TensorOf(const Values& values, const Shape& shape) {
  Tensor tensor = Tensor::Uninitialized({DType::kF32, shape});
  std::ranges::copy(values, tensor.mutable_values<float>().begin());
  return tensor;
}

Values Plus(Values a, const Values& b) {
  for (size_t i = 0; i < b.size(); ++i) a[i] += b[i];
  return a;
}

// The relative error of the rounding that docs/ops.md allows inside an op with this first operand.
double InnerRounding(const Rules& rules, const Tensor& first) {
  return first.dtype() == DType::kF32 ? 0 : StorageError(rules, 1, first.dtype());
}

// How a device that keeps to its declaration multiplies and sums.
class MatrixUnit {
 public:
  explicit MatrixUnit(const Rules& rules) : rules_(rules), numerics_(rules.numerics) {}

  bool has_blocks() const { return numerics_.block_size > 1; }

  // Relative to the largest operand of a block. Rounding up could carry out of a block's exponent.
  double OperandRounding() const {
    if (numerics_.operand_bits == 23 && !has_blocks()) return 0;
    return std::ldexp(
        1, -numerics_.operand_bits - (numerics_.rounding == Rounding::kNearest && !has_blocks()));
  }

  // What each operand may lose; empty if none loses anything. Blocks lie anywhere within runs of
  // `width`, or with 0, anywhere at all. One that may be `rescaled` first is never exact.
  Values OperandErrors(const Values& magnitudes, int64_t width, bool rescaled = false) const {
    const double rounding = OperandRounding();
    if (rounding == 0) return {};
    const int64_t reach = numerics_.block_size - 1;
    const double largest = LargestFinite(magnitudes);
    Values errors = Tabulate(magnitudes.size(), [&](int64_t i) {
      const double x = magnitudes[i];
      const auto keeps = [&](double top) {
        return !rescaled && Quantum(x) >= std::ldexp(1, std::ilogb(top) - numerics_.operand_bits);
      };
      if (!std::isnormal(x) || keeps(largest)) return 0.0;
      double top = has_blocks() ? largest : x;
      if (has_blocks() && width > 0) {
        const int64_t first = i - std::min(i % width, reach);
        const int64_t last = i + std::min(width - 1 - i % width, reach);
        top = LargestFinite(std::span(magnitudes).subspan(first, last + 1 - first));
      }
      if (keeps(top)) return 0.0;
      return std::min(x, rounding * (rescaled ? top : std::ldexp(1, std::ilogb(top))));
    });
    if (LargestFinite(errors) == 0) errors.clear();
    return errors;
  }

  // The error of a narrow accumulator, relative to the magnitudes that it adds up.
  double Accumulating(double length, double nonzeros) const {
    if (numerics_.accumulator_bits == 23) return 0;
    const double roundings =
        std::min(nonzeros, std::ceil(length / numerics_.accumulate_every) + 1) + 1;
    return std::ldexp(roundings, -numerics_.accumulator_bits -
                                     (numerics_.accumulator_rounding == Rounding::kNearest));
  }

  // The whole error of a sum, relative to `total`, the sum of the magnitudes of its terms. They are
  // multiples of `quantum`.
  double Summing(double length, double nonzeros, double total, double quantum) const {
    if (rules_.of_suite_1()) return length * kStep;
    const auto fits = [&](int bits) { return total <= quantum * (int64_t{2} << bits); };
    return (fits(22) ? 0 : nonzeros * kStep) +
           (fits(numerics_.accumulator_bits) ? 0 : Accumulating(length, nonzeros));
  }

 private:
  const Rules& rules_;
  const Numerics& numerics_;
};

// The second operand of a product, with the summed axis last.
struct Weights {
  Shape shape;
  Values magnitudes;
  double quantum = kInfinity;

  // What each may lose before it is multiplied; empty if none loses anything.
  Values errors;
};

// A device may multiply by the codes and the zero points separately, so their magnitudes add.
Weights QuantizedWeights(const OpProblem& in, const Rules& rules) {
  const ElementFormat& element = *FindElementFormat(in.String("element"), in.Int("bits"));
  const auto codes = in[1].values<uint8_t>();
  const Values scales = Magnitudes(in[4]);
  const Values zeros =
      in.operands[5].present() ? ValuesOf(in[5]) : Values(1, element.implied_zero_point());
  const size_t depth = in[0].dim(-1);
  const size_t groups = in[4].dim(1);
  const size_t block_rows = in.Int("block_rows");
  const DType inner = in[0].dtype();
  const double relative = InnerRounding(rules, in[0]);
  const double underflow = StorageError(rules, 0, inner);
  Weights weights{{in[1].dim(0), in[0].dim(-1)}, Values(in[1].dim(0) * depth)};
  weights.errors = weights.magnitudes;
  Values dequantized = weights.magnitudes;
  for (size_t i = 0; i < dequantized.size(); ++i) {
    const int stored = CodeAt(codes.data(), i, element.bits);
    const double code = element.floating ? std::abs(element.floating->values()[stored]) : stored;
    const size_t block = i / depth / block_rows * groups + i % depth / (depth / groups);
    const double zero = Cyclic(zeros, block);
    const double weight = dequantized[i] = scales[block] * std::abs(code - zero);
    weights.magnitudes[i] = scales[block] * (code + zero);
    weights.quantum =
        std::min(weights.quantum, Quantum(scales[block]) * std::min(Quantum(code), Quantum(zero)));
    const bool is_exact = !rules.of_suite_1() &&
                          (weight == 0 || (weight >= 0x1p-14 && weight <= 128 * Quantum(weight)));
    weights.errors[i] = is_exact ? 0 : underflow + relative * weight;
  }
  weights.errors =
      Plus(std::move(weights.errors), MatrixUnit(rules).OperandErrors(dequantized, depth));
  return weights;
}

Weights WeightsOf(const OpProblem& in, const Rules& rules) {
  if (in.op == Op::kQuantizedLinear) return QuantizedWeights(in, rules);
  Tensor stored = in[1];
  if (in.op == Op::kMatmul && in.Int("transpose_b") == 0) {
    Shape order(stored.rank());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.end()[-1], order.end()[-2]);
    stored = Transpose(stored, order);
  }
  Weights weights{stored.shape(), Magnitudes(stored)};
  weights.quantum = Quantum(weights.magnitudes);
  weights.errors =
      MatrixUnit(rules).OperandErrors(weights.magnitudes, in.op == Op::kConv ? 0 : stored.dim(-1));
  return weights;
}

// The op's sums over other operands, with nothing after them.
absl::StatusOr<Values> Multiply(const Plugin& reference, const OpProblem& in, const Values& x,
                                const Values& w, const Shape& w_shape) {
  if (x.empty() || w.empty()) return Values();
  OpProblem plain{in.op == Op::kQuantizedLinear ? Op::kLinear : in.op,
                  {{TensorOf(x, in[0].shape()), Op::kWeight}, {TensorOf(w, w_shape), Op::kWeight}}};
  if (in.op == Op::kConv) plain.attributes = in.attributes;
  if (in.op == Op::kMatmul) {
    plain.attributes["transpose_b"] = int64_t{1};
  } else {
    plain.attributes["activation"] = "none";
  }
  return Evaluate(reference, std::move(plain));
}

// What a fused activation is applied to. Empty unless the device declares something of it.
absl::StatusOr<Values> Arguments(const Plugin& reference, OpProblem in, const Rules& rules) {
  if (in.op == Op::kMatmul || !rules.numerics.functions.contains(in.String("activation")))
    return Values();
  in.attributes["activation"] = "none";
  in.operands[3] = {};
  return Evaluate(reference, std::move(in));
}

// For each query, how far its scores may be off, and how large they can be.
struct Scores {
  Values errors;
  Values magnitudes;
};

Scores ScoresOf(const OpProblem& in, const Rules& rules) {
  const MatrixUnit unit(rules);
  const int64_t depth = in[0].dim(3);
  const double scale = std::abs(in.Float("scale"));
  const double softcap = std::max(0.0, in.Float("softcap"));
  const double sink = in.op == Op::kPagedAttention ? LargestFinite(Magnitudes(in[6])) : 0;
  const double bias = LargestFinite(Magnitudes(in[4])) + sink;
  const Values q = Magnitudes(in[0]);
  const Values k = Magnitudes(in[1]);
  // A device may scale the queries first, which keeps their bits only for a power of two.
  const bool rescaled = Quantum(scale) != scale;
  const double key_quantum = Quantum(k);
  const Values lengths = Lengths(q, depth);
  const Values sums = SumRows(q, depth, [](double x) { return x; });
  const Values nonzeros = Nonzeros(q, depth);
  const Values query_errors = Lengths(unit.OperandErrors(q, depth, rescaled), depth);
  const double longest_key = LargestFinite(Lengths(k, depth));
  const double largest_key = LargestFinite(k);
  const double key_error = LargestFinite(Lengths(unit.OperandErrors(k, depth), depth));
  const double capping = FunctionError(rules, "tanh") * softcap;
  Scores scores;
  for (size_t i = 0; i < lengths.size(); ++i) {
    const double quantum =
        rescaled ? 0 : Quantum(std::span(q).subspan(i * depth, depth)) * key_quantum;
    // By Cauchy-Schwarz, the two lengths bound the sum of the magnitudes of the products.
    double total = lengths[i] * longest_key;
    if (!rules.of_suite_1()) total = std::min(total, sums[i] * largest_key);
    const double rounded =
        Cyclic(query_errors, i) * (longest_key + key_error) + lengths[i] * key_error;
    const double summed =
        (unit.Summing(depth, nonzeros[i], total, quantum) + 8 * kStep) * (total + rounded);
    scores.errors.push_back(scale * (rounded + summed) + capping + 8 * kStep * bias);
    scores.magnitudes.push_back(scale * total + bias);
  }
  return scores;
}

}  // namespace

absl::StatusOr<Values> ProductBounds(const Plugin& reference, const OpProblem& in, const Values& y,
                                     const Rules& rules) {
  const MatrixUnit unit(rules);
  const bool conv = in.op == Op::kConv;
  const bool plain = in.op == Op::kMatmul;
  const Values x = Magnitudes(in[0]);
  const Values x_errors = unit.OperandErrors(x, conv ? 0 : in[0].dim(-1));
  const Weights w = WeightsOf(in, rules);
  const Values bias = plain ? Values() : Magnitudes(in[2]);
  const Values residual = plain ? Values() : Magnitudes(in[3]);
  const std::string activation = plain ? "none" : in.String("activation");
  NPUKIT_ASSIGN_OR_RETURN(const Values products, Multiply(reference, in, x, w.magnitudes, w.shape));
  NPUKIT_ASSIGN_OR_RETURN(const Values from_w, Multiply(reference, in, x, w.errors, w.shape));
  NPUKIT_ASSIGN_OR_RETURN(
      const Values from_x,
      Multiply(reference, in, x_errors, x_errors.empty() ? Values() : Plus(w.magnitudes, w.errors),
               w.shape));
  NPUKIT_ASSIGN_OR_RETURN(const Values arguments, Arguments(reference, in, rules));

  const int64_t depth = conv ? NumElements(w.shape) / w.shape[0] : in[0].dim(-1);
  const Values x_nonzeros = conv ? Values(1, depth) : Nonzeros(x, depth);
  const Values w_nonzeros = plain ? Values(1, depth) : Nonzeros(w.magnitudes, depth);
  const size_t columns = y.size() / x_nonzeros.size();
  const double quantum = std::min({Quantum(x) * w.quantum, Quantum(bias), Quantum(residual)});
  const double slope = activation == "none" ? 1 : kSlope;
  return Tabulate(y.size(), [&](size_t i) {
    const double total = products[i] + Cyclic(bias, i);
    if (!rules.numerics.products_have_nan && !std::isfinite(total + y[i])) return kUnspecified;
    const double nonzeros = std::min(x_nonzeros[i / columns], Cyclic(w_nonzeros, i));
    // A device may start the sum from the bias and the residual.
    const double summing = unit.Summing(depth, nonzeros, total + Cyclic(residual, i), quantum) +
                           (plain ? 2 : 4) * kStep;
    const double rounded = Cyclic(from_x, i) + Cyclic(from_w, i);
    const double sum = rounded + summing * (total + (rules.of_suite_1() ? 0 : rounded));
    if (plain) return sum;
    // Whatever cancels, `total` bounds the argument of the activation. Suite 1 has more.
    double argument = rules.of_suite_1() ? sum / summing : total;
    if (!arguments.empty()) {
      if (OutOfRange(rules, activation, arguments[i], sum)) return kUnspecified;
      argument = std::abs(arguments[i]) + sum;
    }
    return slope * sum + ActivationError(rules, activation, argument) +
           summing * Cyclic(residual, i) + 2 * kStep * y[i];
  });
}

absl::StatusOr<Values> ExpertBounds(const Plugin& reference, const OpProblem& in, const Values& y,
                                    const Rules& rules) {
  const std::vector<int32_t> experts = in[2].ToInts();
  const std::vector<int32_t> live = in[3].ToInts();
  const int64_t choices = in[2].dim(1);
  const int64_t columns = in[1].dim(1);
  const Tensor x = in[0].Reshaped({in[0].elements() / in[0].dim(-1), in[0].dim(-1)});
  std::map<int32_t, std::vector<int64_t>> groups;
  for (int64_t pair = 0; pair < std::ssize(experts); ++pair) {
    if (experts[pair] >= 0 && experts[pair] < in[1].dim(0) &&
        (live.empty() || live[pair / choices] != 0))
      groups[experts[pair]].push_back(pair);
  }
  Values bounds(y.size());
  for (const auto& [expert, pairs] : groups) {
    std::vector<Tensor> rows;
    Values results;
    for (const int64_t pair : pairs) {
      rows.push_back(x.Row(in[0].rank() == 2 ? pair / choices : pair));
      results.insert(results.end(), y.begin() + pair * columns, y.begin() + (pair + 1) * columns);
    }
    OpProblem product{in.Int("bits") == 0 ? Op::kLinear : Op::kQuantizedLinear,
                      std::vector<Operand>(6), in.attributes};
    product.attributes["activation"] = "none";
    product.operands[0].value = Stack(rows);
    for (const int i : {1, 4, 5}) {
      if (in.operands[i].present()) product.operands[i].value = in[i].Row(expert);
    }
    NPUKIT_ASSIGN_OR_RETURN(const Values own, ProductBounds(reference, product, results, rules));
    for (size_t i = 0; i < pairs.size(); ++i)
      std::copy_n(own.begin() + i * columns, columns, bounds.begin() + pairs[i] * columns);
  }
  return bounds;
}

double DotError(int64_t length, const Rules& rules) {
  const MatrixUnit unit(rules);
  return (length + 2) * kStep + unit.Accumulating(length, length) +
         2 * unit.OperandRounding() * std::sqrt(rules.numerics.block_size);
}

absl::StatusOr<Values> AttentionBounds(const Plugin& reference, const OpProblem& in,
                                       const Values& y, const Rules& rules) {
  const MatrixUnit unit(rules);
  OpProblem absolute = in;
  absolute.operands[1].value = in[1].As(DType::kF32);
  absolute.operands[2].value = Absolute(in[2]);
  NPUKIT_ASSIGN_OR_RETURN(const Values weighted, Evaluate(reference, std::move(absolute)));
  const Scores scores = ScoresOf(in, rules);
  const Values spans = ValuesOf(in[3]);
  const Values v = Magnitudes(in[2]);
  const size_t width = in[2].dim(3);
  Values nonzeros(width);
  for (size_t i = 0; i < v.size(); ++i) nonzeros[i % width] += v[i] != 0;
  const double largest_value = LargestFinite(v);
  const double value_error = LargestFinite(unit.OperandErrors(v, 0));
  const double operand_rounding = unit.OperandRounding();
  const double exp_error = SoftmaxExpError(rules);
  const double rounding = InnerRounding(rules, in[0]);
  const double underflow = StorageError(rules, 0, in[0].dtype());
  const double limit = in.op == Op::kAttention ? in[1].dim(1) : in[5].dim(1) * in[1].dim(2);
  return Tabulate(y.size(), [&](size_t i) {
    const size_t query = i / width;
    const size_t token = query / in[0].dim(2);
    const double keys =
        spans.empty() ? limit : std::min(spans[2 * token + 1] - spans[2 * token], limit);
    if (keys <= 0) return 0.0;
    // Each error enters once through a key's weight and once through the sum of the weights.
    const double relative = 2 * (scores.errors[query] + exp_error + rounding + (keys + 2) * kStep);
    if (rules.of_suite_1()) return relative * weighted[i] + keys * underflow * largest_value;
    if (!rules.numerics.products_have_nan && !std::isfinite(weighted[i] + y[i]))
      return kUnspecified;

    const double terms = std::min(keys, nonzeros[i % width]);
    const double accumulated = unit.Accumulating(keys, terms) +
                               unit.Accumulating(kInfinity, std::min(keys - 1, kRescalings) - 1);
    double bound =
        (std::expm1(std::min(relative, 100.0)) + accumulated + keys * underflow) * weighted[i] +
        terms * underflow * largest_value;
    if (unit.has_blocks()) {
      // A probability loses a part of its block's largest, which the spread of the scores limits.
      const double each =
          operand_rounding * std::exp(std::min(2 * scores.magnitudes[query], 100.0));
      const double all =
          operand_rounding * std::min<double>(keys, rules.numerics.block_size) * largest_value;
      bound +=
          value_error + 2 * (each < 0.5 ? std::min(all, each / (1 - each) * weighted[i]) : all);
    } else {
      bound += (value_error > 0 ? 3 : 2) * operand_rounding * weighted[i];
    }
    // However wrong the weights are, they still make a mean of the values.
    return std::min(bound, 2.5 * largest_value);
  });
}

}  // namespace npukit::conformance
