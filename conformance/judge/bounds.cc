#include "conformance/judge/bounds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "conformance/judge/product_bounds.h"
#include "conformance/judge/recurrence_bounds.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"
#include "sdk/quant/quantized_type.h"

namespace npukit::conformance {
namespace {

class Deriver {
 public:
  Deriver(const Plugin& reference, const OpProblem& problem, const Tensor& exact,
          const Rules& rules)
      : reference_(reference), in_(problem), rules_(rules), y_(Magnitudes(exact)) {}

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
      case Op::kMatmul:
      case Op::kConv:
        return ProductBounds(reference_, in_, y_, rules_);
      case Op::kExpertLinear:
        return ExpertBounds(reference_, in_, y_, rules_);
      case Op::kFakeQuantize:
        return FakeQuantize();
      case Op::kPool:
        if (in_.String("reduction") == "max") return Values(y_.size());
        return Sum(NumElements(std::get<Shape>(in_.attributes.at("window"))));
      case Op::kUnary:
        return Unary();
      case Op::kRopeTable:
        return Values(
            y_.size(),
            (std::max(FunctionError(rules_, "sin"), FunctionError(rules_, "cos")) + 2 * kStep) *
                std::abs(in_.Float("scale")));
      case Op::kRope:
        return Rope();
      case Op::kAttention:
      case Op::kPagedAttention:
        return AttentionBounds(reference_, in_, y_, rules_);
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
    return Tabulate(y_.size(), bound);
  }

  double NormError(int64_t terms) const { return (terms / 2.0 + 4) * kStep + root_error_; }

  // Reducing an argument to a function's own range may move it by a step or two.
  Values Unary() const {
    const Values x = ValuesOf(in_[0]);
    const std::string& name = in_.String("function");
    const UnaryFunction function = *UnaryFunctionNamed(name);
    const double own = FunctionError(rules_, name);
    return Each([&](size_t i) {
      if (OutOfRange(rules_, name, x[i])) return kUnspecified;
      if (function == UnaryFunction::kSqrt) return own * y_[i];
      if (function == UnaryFunction::kLog) return own * std::max(1.0, y_[i]);
      const double error = own + 2 * kStep * std::abs(x[i]);
      if (function != UnaryFunction::kExp) return error;
      return y_[i] == 0 ? 0 : error * y_[i];
    });
  }

  Values Elementwise() const {
    const Values x = ValuesOf(in_[0]);
    if (in_.op == Op::kAffine) {
      const double scale = std::abs(in_.Float("scale"));
      const double shift = std::abs(in_.Float("shift"));
      return Each([&](size_t i) { return 4 * kStep * (std::abs(x[i]) * scale + shift); });
    }
    const Values up = in_.op == Op::kGated ? Magnitudes(in_[1]) : Values{1};
    const std::string& activation = in_.String("activation");
    return Each([&](size_t i) {
      if (OutOfRange(rules_, activation, x[i])) return kUnspecified;
      return ActivationError(rules_, activation, std::abs(x[i])) * Cyclic(up, i) +
             2 * kStep * y_[i];
    });
  }

  // For an op that adds up `terms` terms, each linear in every operand.
  absl::StatusOr<Values> Sum(int64_t terms) const {
    OpProblem absolute = in_;
    for (Operand& operand : absolute.operands) operand.value = Absolute(operand.value);
    NPUKIT_ASSIGN_OR_RETURN(const Values total, Evaluate(reference_, std::move(absolute)));
    return Each([&](size_t i) { return (terms + 2) * kStep * total[i]; });
  }

  Values Softmax() const {
    const Values x = ValuesOf(in_[0]);
    const int64_t n = in_[0].dim(-1);
    const double exp_error = SoftmaxExpError(rules_);
    double top = 0;
    return Each([&](size_t i) {
      if (i % n == 0) top = std::abs(*std::max_element(&x[i], &x[i] + n));
      if (y_[i] == 0) return 0.0;
      // An absolute error in an exponent is a relative error in the result.
      const double exponent = 4 * kStep * (std::abs(x[i]) + 2 * top + std::log(n));
      return y_[i] * (exponent + 2 * exp_error + (2 * n + 2) * kStep);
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
      return (root_error_ + 8 * kStep) * (x[i] + Cyclic(mean, i)) * factor +
             2 * kStep * Cyclic(bias, i);
    });
  }

  // A quotient that lies within a few steps of a tie may be rounded either way, be it an element's
  // or the scale's. The bound is how far apart the outcomes are.
  Values FakeQuantize() const {
    const Values x = ValuesOf(in_[0]);
    const int64_t n = in_[0].dim(-1);
    const std::string& kind = in_.String("row_scale");
    const std::string& name = in_.String("element");
    const ElementFormat& element =
        *FindElementFormat(name == "int8" ? kIntegerElement : name, name == "e2m1" ? 4 : 8);
    const auto nearest = [](const ElementFormat& format, double value) -> double {
      if (format.floating) return format.floating->values()[format.floating->Encode(value)];
      return std::rint(std::clamp(value, -128.0, 127.0));
    };
    const double given = in_.operands[1].present() ? ValuesOf(in_[1])[0] : 1;
    const auto scale_for = [&](double top) {
      if (kind == "e4m3")
        return given * nearest(*FindElementFormat("e4m3", 8), top / given / element.largest());
      if (kind == "e8m0")
        return given *
               std::exp2(std::floor(std::log2(top / given)) - std::ilogb(element.largest()));
      return kind == "none" ? given : top / element.largest();
    };
    // A power of two follows from a magnitude's exponent, with no division if there is no `scale`.
    // A scale that is not rounded to a narrow type has no ties of its own.
    const double play = kind == "e4m3" || (kind == "e8m0" && given != 1) ? 8 * kStep : 0;
    std::array<double, 2> scales = {};
    bool finite = true;
    return Each([&](size_t i) {
      if (i % n == 0) {
        double top = 0;
        finite = true;
        for (const double value : std::span(x).subspan(i, n)) {
          top = std::max(top, std::abs(value));
          finite &= std::isfinite(value);
        }
        scales = {scale_for(top * (1 - play)), scale_for(top * (1 + play))};
      }
      if (!finite) return kUnspecified;
      if (scales[0] < 0x1p-125) return scales[1] * 512;
      double least = std::numeric_limits<double>::infinity();
      double most = -least;
      for (const double scale : scales) {
        for (const double stretch : {1 - 8 * kStep, 1 + 8 * kStep}) {
          const double outcome = nearest(element, x[i] / scale * stretch) * scale;
          least = std::min(least, outcome);
          most = std::max(most, outcome);
        }
      }
      return most - least + 8 * kStep * std::max(std::abs(least), std::abs(most));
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

  const Plugin& reference_;
  const OpProblem& in_;
  const Rules& rules_;
  Values y_;
  double root_error_ = FunctionError(rules_, "sqrt");
};

}  // namespace

absl::StatusOr<Values> ArithmeticBounds(const Plugin& reference, const OpProblem& problem,
                                        std::string_view result, const Tensor& exact,
                                        const Rules& rules) {
  if (problem.op == Op::kGatedDeltaRule) {
    RecurrenceBounds bounds = BoundRecurrence(problem, rules);
    return std::move(result == kFirstResult ? bounds.pool : bounds.outputs);
  }
  return Deriver(reference, problem, exact, rules).Derive();
}

}  // namespace npukit::conformance
