// The elementary functions of a chip that declares their errors and ranges. Each is a table of
// straight segments, with as few as keep it within nine tenths of its declared error.
#ifndef NPUKIT_SIMULATOR_KERNELS_APPROXIMATIONS_H_
#define NPUKIT_SIMULATOR_KERNELS_APPROXIMATIONS_H_

#include <cstdint>
#include <vector>

#include "sdk/device/numerics.h"
#include "sdk/ir/ops.h"

namespace npukit::sim {

// One function, within its error for every argument.
class Approximation {
 public:
  // What the table holds, and so how an argument is brought to it.
  enum class Form : uint8_t {
    kExp,         // 2^x from 0 to 1
    kLog,         // From 1 to 2
    kSqrt,        // From 1 to 4
    kPeriodic,    // One turn
    kSaturating,  // All that is not flat
    kGate,        // The same, of the factor by which an activation multiplies its argument
  };

  struct Curve {
    Form form;
    double (*exact)(double);
    double begin;
    double end;

    // At least the size of the second derivative, in the measure of the function's error.
    double curvature;
  };

  Approximation() = default;
  Approximation(const Curve& curve, const FunctionAccuracy& accuracy);

  // False if no error is declared beyond the specification's, so that the host's function serves.
  bool has_table() const { return !knots_.empty(); }

  // Needs a table.
  float operator()(float x) const;

  // Moves arguments outside the declared range to its nearer end. A target may be its source.
  void Clamp(const float* source, float* target, int64_t count) const;

 private:
  double Interpolate(double x) const;

  Curve curve_ = {};
  FunctionAccuracy accuracy_;
  std::vector<double> knots_;
  double segments_per_unit_ = 0;
};

class Approximations {
 public:
  explicit Approximations(const Numerics& numerics);

  // `none` and `relu` have no table, and their range is everything.
  const Approximation& Of(Activation activation) const {
    return activations_[static_cast<size_t>(activation)];
  }
  const Approximation& Of(UnaryFunction function) const {
    return unary_[static_cast<size_t>(function)];
  }

 private:
  std::vector<Approximation> activations_;
  std::vector<Approximation> unary_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_APPROXIMATIONS_H_
