// Multilinear interpolation on a grid whose values are found as they are needed.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_INTERPOLATION_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_INTERPOLATION_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "sdk/base/status.h"

namespace npukit::traffic {

// Where a number lies between two knots.
struct Bracket {
  int64_t low = 0;
  int64_t high = 0;
  double share = 0;
};

// `knots` rise. Outside them, the nearest two extrapolate.
inline Bracket Locate(std::span<const int64_t> knots, double x) {
  if (knots.size() == 1) return {knots[0], knots[0]};
  const auto high = std::upper_bound(knots.begin() + 1, knots.end() - 1, x);
  return {high[-1], *high, (x - high[-1]) / (*high - high[-1])};
}

// `value_at` takes a corner, and is not asked for one that has no weight.
template <typename Value, size_t kAxes, typename Function>
absl::StatusOr<Value> Interpolate(const std::array<Bracket, kAxes>& point, Function value_at) {
  Value sum{};
  for (unsigned choice = 0; choice < 1U << kAxes; ++choice) {
    std::array<int64_t, kAxes> corner;
    double weight = 1;
    for (size_t axis = 0; axis < kAxes; ++axis) {
      const bool is_high = (choice >> axis & 1) != 0;
      corner[axis] = is_high ? point[axis].high : point[axis].low;
      weight *= is_high ? point[axis].share : 1 - point[axis].share;
    }
    if (weight == 0) continue;
    NPUKIT_ASSIGN_OR_RETURN(const Value value, value_at(corner));
    sum = sum + value * weight;
  }
  return sum;
}

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_INTERPOLATION_H_
