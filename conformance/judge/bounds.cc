#include "conformance/judge/bounds.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/ir/ops.h"
#include "sdk/quant/quantized_type.h"

namespace npukit::conformance {
namespace {

using Values = std::vector<double>;

// The relative error of one fp32 operation. A whole unit, since accumulators often truncate.
constexpr double kStep = 0x1p-23;

// The error of an elementary function: relative for exp and roots, absolute for the bounded ones.
constexpr double kFunction = 16 * kStep;

// No activation has a steeper slope. The steepest, gelu's, is 1.13.
constexpr double kSlope = 1.2;

Values ValuesOf(const Tensor& tensor) {
  Values values(tensor.elements());
  ConvertElements(tensor.dtype(), tensor.bytes().data(), DType::kF64, values.data(),
                  tensor.elements());
  return values;
}

Values Magnitudes(const Tensor& tensor) {
  Values values = ValuesOf(tensor);
  for (double& value : values) value = std::abs(value);
  return values;
}

// Zero for an operand that is absent. A shorter operand repeats, as a bias does along rows.
double Cyclic(const Values& values, size_t i) {
  return values.empty() ? 0 : values[i % values.size()];
}

double LargestFinite(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) {
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  return largest;
}

// The length of each row of `x`.
Values RowLengths(const Tensor& x) {
  const Values values = ValuesOf(x);
  Values lengths(values.size() / x.dim(-1));
  for (size_t i = 0; i < values.size(); ++i) lengths[i / x.dim(-1)] += values[i] * values[i];
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

Tensor Absolute(const Tensor& x) {
  Tensor result = Tensor::Uninitialized({DType::kF32, x.shape()});
  ConvertElements(x.dtype(), x.bytes().data(), DType::kF32, result.mutable_bytes().data(),
                  x.elements());
  for (float& value : result.mutable_values<float>()) value = std::abs(value);
  return result;
}

// The relative error of the rounding that docs/ops.md allows inside an op with this first operand.
double InnerRounding(const Tensor& first) {
  return first.dtype() == DType::kF32 ? 0 : HalfUlp(1, first.dtype());
}

class Deriver {
 public:
  Deriver(const Plugin& reference, const OpProblem& problem, const Tensor& exact)
      : reference_(reference), in_(problem), y_(Magnitudes(exact)) {
    if (const auto found = problem.attributes.find("activation");
        found != problem.attributes.end()) {
      activation_ = *ActivationNamed(std::get<std::string>(found->second));
    }
  }

  absl::StatusOr<Values> Derive() const {
    switch (in_.op) {
      case Op::kAffine:
      case Op::kActivation:
      case Op::kGated:
        return Elementwise();
      case Op::kMean:
        return Sum(in_[0].dim(in_.Int("axis")));
      case Op::kAllReduce:
        return Sum(in_.chips);
      case Op::kMatmul:
        return Sum(in_[0].dim(-1));
      case Op::kSoftmax:
        return Softmax();
      case Op::kRmsNorm:
        return Each([&](size_t i) { return NormError(in_[0].dim(-1)) * y_[i]; });
      case Op::kLayerNorm:
        return CenteredNorm(1, 1);
      case Op::kGroupNorm:
        return CenteredNorm(in_[0].elements() / (in_[0].dim(0) * in_[0].dim(-1)),
                            in_.Int("groups"));
      case Op::kBatchNorm:
        return BatchNorm();
      case Op::kLinear:
      case Op::kQuantizedLinear:
      case Op::kConv:
        return Linear();
      case Op::kPool:
        if (in_.String("reduction") == "max") return Values(y_.size());
        return Sum(NumElements(std::get<Shape>(in_.attributes.at("window"))));
      case Op::kUnary:
        return Unary();
      case Op::kRopeTable:
        return Values(y_.size(), (kFunction + 2 * kStep) * std::abs(in_.Float("scale")));
      case Op::kRope:
        return Rope();
      case Op::kAttention:
      case Op::kPagedAttention:
        return Attention();
      case Op::kAdd:
      case Op::kSub:
      case Op::kMul:
      case Op::kDiv:
        // One operation, or a division by way of a reciprocal.
        return Each([&](size_t i) { return 4 * kStep * y_[i]; });
      default:
        return absl::InternalError(absl::StrCat(NameOf(in_.op), " computes, and has no bound"));
    }
  }

 private:
  template <typename Bound>
  Values Each(Bound bound) const {
    Values bounds(y_.size());
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = bound(i);
    return bounds;
  }

  absl::StatusOr<Values> Evaluate(OpProblem problem) const {
    problem.result = DType::kF32;
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap results, Solve(reference_, problem));
    return ValuesOf(results.at(kFirstResult));
  }

  // The error of the activation itself, at an argument of at most this magnitude.
  double ActivationError(double x) const {
    if (activation_ == Activation::kNone || activation_ == Activation::kRelu) return 0;
    const bool bounded = activation_ == Activation::kTanh || activation_ == Activation::kSigmoid;
    return bounded ? kFunction : kFunction * x;
  }

  static double NormError(int64_t terms) { return (terms / 2.0 + 4) * kStep + kFunction; }

  // Reducing an argument to a function's own range may move it by a step or two.
  Values Unary() const {
    const Values x = Magnitudes(in_[0]);
    const UnaryFunction function = *UnaryFunctionNamed(in_.String("function"));
    return Each([&](size_t i) {
      if (function == UnaryFunction::kSqrt) return kFunction * y_[i];
      if (function == UnaryFunction::kLog) return kFunction * std::max(1.0, y_[i]);
      const double error = kFunction + 2 * kStep * x[i];
      if (function != UnaryFunction::kExp) return error;
      return y_[i] == 0 ? 0 : error * y_[i];
    });
  }

  Values Elementwise() const {
    const Values x = Magnitudes(in_[0]);
    if (in_.op == Op::kAffine) {
      const double scale = std::abs(in_.Float("scale"));
      const double shift = std::abs(in_.Float("shift"));
      return Each([&](size_t i) { return 4 * kStep * (x[i] * scale + shift); });
    }
    const Values up = in_.op == Op::kGated ? Magnitudes(in_[1]) : Values{1};
    return Each(
        [&](size_t i) { return ActivationError(x[i]) * Cyclic(up, i) + 2 * kStep * y_[i]; });
  }

  // For an op that adds up `terms` terms, each linear in every operand.
  absl::StatusOr<Values> Sum(int64_t terms) const {
    OpProblem absolute = in_;
    for (Operand& operand : absolute.operands) operand.value = Absolute(operand.value);
    NPUKIT_ASSIGN_OR_RETURN(const Values total, Evaluate(std::move(absolute)));
    return Each([&](size_t i) { return (terms + 2) * kStep * total[i]; });
  }

  Values Softmax() const {
    const Values x = ValuesOf(in_[0]);
    const int64_t n = in_[0].dim(-1);
    double top = 0;
    return Each([&](size_t i) {
      if (i % n == 0) top = std::abs(*std::max_element(&x[i], &x[i] + n));
      if (y_[i] == 0) return 0.0;
      // An absolute error in an exponent is a relative error in the result.
      const double exponent = 4 * kStep * (std::abs(x[i]) + 2 * top + std::log(n));
      return y_[i] * (exponent + 2 * kFunction + (2 * n + 2) * kStep);
    });
  }

  // Each mean is over `rows` rows, in one of their `groups` runs of channels.
  Values CenteredNorm(int64_t rows, int64_t groups) const {
    struct Moments {
      double mean = 0;
      double magnitude = 0;
      double variance = 0;
    };
    const Values x = ValuesOf(in_[0]);
    const Values gain = Magnitudes(in_[1]);
    const Values bias = Magnitudes(in_[2]);
    const int64_t channels = in_[0].dim(-1);
    const int64_t n = rows * channels / groups;
    std::vector<Moments> moments(x.size() / n);
    const auto of = [&](size_t i) -> Moments& {
      return moments[i / (rows * channels) * groups + i % channels / (channels / groups)];
    };
    for (size_t i = 0; i < x.size(); ++i) {
      of(i).mean += x[i] / n;
      of(i).magnitude += std::abs(x[i]) / n;
    }
    for (size_t i = 0; i < x.size(); ++i) of(i).variance += std::pow(x[i] - of(i).mean, 2) / n;
    return Each([&](size_t i) {
      const double deviation = std::sqrt(of(i).variance + in_.Float("epsilon"));
      const double mean_error = (n + 2) * kStep * of(i).magnitude;
      const double z = std::abs(x[i] - of(i).mean) / deviation;
      const double z_error = mean_error / deviation * (1 + z) + z * (NormError(n) + 2 * kStep);
      return z_error * Cyclic(gain, i) + 2 * kStep * Cyclic(bias, i);
    });
  }

  // A device may scale x and the mean apart, so their magnitudes add.
  Values BatchNorm() const {
    const Values x = Magnitudes(in_[0]);
    const Values gain = Magnitudes(in_[1]);
    const Values bias = Magnitudes(in_[2]);
    const Values mean = Magnitudes(in_[3]);
    const Values variance = ValuesOf(in_[4]);
    return Each([&](size_t i) {
      const double factor = Cyclic(gain, i) / std::sqrt(Cyclic(variance, i) + in_.Float("epsilon"));
      return (kFunction + 8 * kStep) * (x[i] + Cyclic(mean, i)) * factor +
             2 * kStep * Cyclic(bias, i);
    });
  }

  // A weight whose product with |x| bounds the error of a quantized product. A device may multiply
  // by the codes and the zero points separately, so their magnitudes add.
  Tensor QuantizedErrorWeight(double summing) const {
    const ElementFormat& element = *FindElementFormat(in_.String("element"), in_.Int("bits"));
    const auto codes = in_[1].values<uint8_t>();
    const Values scales = Magnitudes(in_[4]);
    const Values zeros =
        in_.operands[5].present() ? ValuesOf(in_[5]) : Values(1, element.implied_zero_point());
    Tensor weight = Tensor::Uninitialized({DType::kF32, {in_[1].dim(0), in_[0].dim(-1)}});
    const std::span<float> errors = weight.mutable_values<float>();
    const size_t depth = weight.dim(1);
    const size_t groups = in_[4].dim(1);
    const size_t block_rows = in_.Int("block_rows");
    const double relative = InnerRounding(in_[0]);
    const double underflow = HalfUlp(0, in_[0].dtype());
    for (size_t i = 0; i < errors.size(); ++i) {
      const int stored = CodeAt(codes.data(), i, element.bits);
      const double code = element.floating ? std::abs(element.floating->values()[stored]) : stored;
      const size_t block = i / depth / block_rows * groups + i % depth / (depth / groups);
      const double zero = Cyclic(zeros, block);
      errors[i] =
          underflow + scales[block] * (relative * std::abs(code - zero) + summing * (code + zero));
    }
    return weight;
  }

  absl::StatusOr<Values> Linear() const {
    const bool quantized = in_.op == Op::kQuantizedLinear;
    const bool conv = in_.op == Op::kConv;
    const double summing =
        ((conv ? in_[1].elements() / in_[1].dim(0) : in_[0].dim(-1)) + 4) * kStep;
    const Tensor weight = quantized ? QuantizedErrorWeight(summing) : Absolute(in_[1]);
    OpProblem plain{conv ? Op::kConv : Op::kLinear, {{Absolute(in_[0])}, {weight, Op::kWeight}}};
    if (conv) plain.attributes = in_.attributes;
    plain.attributes["activation"] = "none";
    NPUKIT_ASSIGN_OR_RETURN(const Values product, Evaluate(std::move(plain)));
    const Values bias = Magnitudes(in_[2]);
    const Values residual = Magnitudes(in_[3]);
    const double slope = activation_ == Activation::kNone ? 1 : kSlope;
    return Each([&](size_t i) {
      const double sum = (quantized ? 1 : summing) * product[i] + summing * Cyclic(bias, i);
      // A device may start the sum from the residual. And `sum / summing` bounds the argument of
      // the activation, whatever cancels.
      return slope * sum + ActivationError(sum / summing) + summing * Cyclic(residual, i) +
             2 * kStep * y_[i];
    });
  }

  Values Rope() const {
    const Values x = Magnitudes(in_[0]);
    const Values table = Magnitudes(in_[1]);
    const int64_t half = in_[1].dim(3);
    const int64_t token_size = in_[0].dim(2) * in_[0].dim(3);
    return Each([&](int64_t i) {
      const int64_t f = i % in_[0].dim(3);
      if (f >= 2 * half) return 0.0;
      const double* cos = &table[i / token_size * 2 * half + f % half];
      return 4 * kStep * (x[i] * cos[0] + x[f < half ? i + half : i - half] * cos[half]);
    });
  }

  absl::StatusOr<Values> Attention() const {
    OpProblem absolute = in_;
    absolute.operands[1].value = in_[1].As(DType::kF32);
    absolute.operands[2].value = Absolute(in_[2]);
    NPUKIT_ASSIGN_OR_RETURN(const Values weighted, Evaluate(std::move(absolute)));
    const int64_t depth = in_[0].dim(3);
    const Values queries = RowLengths(in_[0]);
    const Values spans = ValuesOf(in_[3]);
    const double longest_key = LargestFinite(RowLengths(in_[1]));
    const double largest_value = LargestFinite(Magnitudes(in_[2]));
    const double largest_bias = LargestFinite(Magnitudes(in_[4]));
    const double scale = std::abs(in_.Float("scale"));
    const double softcap = std::max(0.0, in_.Float("softcap"));
    const double rounding = InnerRounding(in_[0]);
    const double underflow = HalfUlp(0, in_[0].dtype());
    const double limit = in_.op == Op::kAttention ? in_[1].dim(1) : in_[5].dim(1) * in_[1].dim(2);
    return Each([&](size_t i) {
      const size_t query = i / in_[2].dim(3);
      const size_t token = query / in_[0].dim(2);
      const double keys =
          spans.empty() ? limit : std::min(spans[2 * token + 1] - spans[2 * token], limit);
      if (keys <= 0) return 0.0;
      // By Cauchy-Schwarz, the two lengths bound the sum of the magnitudes of the products.
      const double score = (depth + 8) * kStep * scale * queries[query] * longest_key +
                           kFunction * softcap + 8 * kStep * largest_bias;
      // Each error enters once through a key's weight and once through the sum of the weights.
      const double relative = 2 * (score + kFunction + rounding + (keys + 2) * kStep);
      return relative * weighted[i] + keys * underflow * largest_value;
    });
  }

  const Plugin& reference_;
  const OpProblem& in_;
  Values y_;
  Activation activation_ = Activation::kNone;
};

}  // namespace

double HalfUlp(double magnitude, DType dtype) {
  const int digits = dtype == DType::kBF16 ? 8 : dtype == DType::kF16 ? 11 : 24;
  const double smallest_normal = dtype == DType::kF16 ? 0x1p-14 : 0x1p-126;
  return std::ldexp(1, std::ilogb(std::max(magnitude, smallest_normal)) - digits);
}

absl::StatusOr<std::vector<double>> ArithmeticBounds(const Plugin& reference,
                                                     const OpProblem& problem,
                                                     const Tensor& exact) {
  return Deriver(reference, problem, exact).Derive();
}

}  // namespace npukit::conformance
