// The elementary functions as vector routines call them: the host's, unless the spec's numerics
// approximate them. A target may be its source.
#ifndef NPUKIT_SIMULATOR_EXECUTION_FUNCTIONS_H_
#define NPUKIT_SIMULATOR_EXECUTION_FUNCTIONS_H_

#include <cstdint>
#include <optional>

#include "sdk/device/numerics.h"
#include "sdk/ir/ops.h"
#include "simulator/kernels/approximations.h"

namespace npukit::sim {

class Functions {
 public:
  explicit Functions(const Numerics& numerics);

  // For an op's own `activation` or `function`. These clamp an argument to the declared range.
  void Activate(Activation activation, const float* source, float* target, int64_t count) const;
  void Unary(UnaryFunction function, const float* source, float* target, int64_t count) const;

  // For the steps inside softmax, attention, norms and `rope_table`. These hold for any argument.
  float ExpAndSum(const float* source, float scale, float shift, float* target,
                  int64_t count) const;  // As in rows.h.
  void Tanh(const float* source, float* target, int64_t count) const;
  float Sqrt(float x) const;
  double Sin(double x) const;
  double Cos(double x) const;

 private:
  // Null if the host's function serves.
  template <typename Function>
  const Approximation* TableOf(Function function) const;

  // Absent if the numerics say nothing of functions.
  std::optional<Approximations> approximations_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_FUNCTIONS_H_
