#include "conformance/judge/recurrence_bounds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "conformance/judge/product_bounds.h"

namespace npukit::conformance {
namespace {

// The longest chunk that the bounds allow for.
constexpr int64_t kChunk = 256;

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double Length(std::span<const double> x) { return std::sqrt(Dot(x, x)); }

// One column of one head's state.
struct Column {
  // Takes in a token. `step_error` is the relative error of the sums that go into it.
  void Advance(std::span<const double> key, double value, double decay, double beta,
               double step_error) {
    const double key_length = Length(key);
    for (double& element : state) element *= decay;
    const double change = beta * (value - Dot(key, state));
    for (size_t d = 0; d < state.size(); ++d) state[d] += key[d] * change;
    size *= std::abs(decay);
    error *= std::abs(decay) * std::max(1.0, std::abs(1 - beta * key_length * key_length));
    error += step_error * std::abs(beta) * key_length * (std::abs(value) + key_length * size);
    size += key_length * std::abs(change);
    error += step_error * size;
  }

  // A result that overflows, or follows from what is not finite, is open.
  double Bound(double bound) const {
    return size < 0x1p100 && bound < 0x1p100 ? bound : kUnspecified;
  }

  Values state;

  // The sum of the lengths of all that makes up the state, and the length of its error.
  double size = 0;
  double error = 0;
};

}  // namespace

RecurrenceBounds BoundRecurrence(const OpProblem& in, const Rules& rules) {
  const auto [slots, heads, depth, width] =
      std::array{in[0].dim(0), in[0].dim(1), in[0].dim(2), in[0].dim(3)};
  const int64_t tokens = in[1].dim(1);
  const int64_t key_heads = in[1].dim(2);
  std::vector<Values> values;
  values.reserve(in.operands.size());
  for (const Operand& operand : in.operands) values.push_back(ValuesOf(operand.value));
  const Values& pool = values[0];
  const double step_error = DotError(depth, rules) + DotError(std::min(tokens, kChunk), rules);
  RecurrenceBounds bounds{Values(pool.size()), Values(values[3].size())};
  for (int64_t item = 0; item < in[1].dim(0) * heads * width; ++item) {
    const auto [row, head, j] =
        std::array{item / width / heads, item / width % heads, item % width};
    const auto [source, target, length] = std::array<int64_t, 3>{
        in[6].values<int32_t>()[row], in[7].values<int32_t>()[row], in[8].values<int32_t>()[row]};
    const auto at = [&](int64_t slot, int64_t d) {
      return ((slot * heads + head) * depth + d) * width + j;
    };
    Column column{Tabulate(
        depth, [&](int64_t d) { return source >= 0 && source < slots ? pool[at(source, d)] : 0; })};
    column.size = Length(column.state);
    for (int64_t t = row * tokens; t < row * tokens + std::min(length, tokens); ++t) {
      const int64_t first = (t * key_heads + head / (heads / key_heads)) * depth;
      const int64_t gate = t * heads + head;
      column.Advance(std::span(values[2]).subspan(first, depth), values[3][gate * width + j],
                     values[4][gate], values[5][gate], step_error);
      bounds.outputs[gate * width + j] =
          column.Bound(Length(std::span(values[1]).subspan(first, depth)) *
                       (column.error + step_error * column.size));
    }
    for (int64_t d = 0; d < depth && length > 0 && target >= 0 && target < slots; ++d)
      bounds.pool[at(target, d)] = column.Bound(column.error);
  }
  return bounds;
}

}  // namespace npukit::conformance
