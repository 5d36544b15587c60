#include "sdk/frontend/evaluate.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/frontend/tensor_meta.h"
#include "sdk/ir/ops.h"
#include "sdk/tensor/layout.h"
#include "sdk/tensor/strided.h"

namespace npukit::frontend {
namespace {

// Limits of one constant, in steps and in bytes held at a time.
constexpr int64_t kMaxSteps = int64_t{1} << 31;
constexpr int64_t kMaxHeldBytes = int64_t{1} << 31;

// What visiting a term costs, in steps.
constexpr int64_t kVisit = 256;

using Operands = std::vector<Tensor>;

Tensor Broadcast(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Shape strides = DenseStrides(x.shape());
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return CopyStrided({x.dtype(), shape}, strides, x.bytes().data());
}

template <typename Element>
Tensor Generate(Term term, Element element) {
  Tensor result = Tensor::Uninitialized({DType::kF64, term.shape()});
  int64_t index = 0;
  const bool whole = !IsFloat(term.dtype());
  for (double& value : result.mutable_values<double>()) {
    value = element(index++);
    if (whole) value = std::trunc(value);
  }
  return result.As(term.dtype());
}

double Larger(double a, double b) { return a > b || std::isnan(a) ? a : b; }

double Apply(UnaryFunction function, double x) {
  switch (function) {
    case UnaryFunction::kSin:
      return std::sin(x);
    case UnaryFunction::kCos:
      return std::cos(x);
    case UnaryFunction::kExp:
      return std::exp(x);
    case UnaryFunction::kLog:
      return std::log(x);
    case UnaryFunction::kSqrt:
      break;
  }
  return std::sqrt(x);
}

Tensor Elementwise(Term term, Operands in) {
  // PyTorch converts integers to the result's type before it computes.
  for (Tensor& x : in) {
    if (IsFloat(term.dtype())) x = x.As(DType::kF32);
    x = Broadcast(x.As(DType::kF64), term.shape());
  }
  const double* a = in.front().values<double>().data();
  const double* b = in[in.size() / 2].values<double>().data();
  const double* c = in.back().values<double>().data();
  switch (term.kind()) {
    case Kind::kAdd:
      return Generate(term, [&](int64_t i) { return a[i] + b[i]; });
    case Kind::kSub:
      return Generate(term, [&](int64_t i) { return a[i] - b[i]; });
    case Kind::kMul:
      return Generate(term, [&](int64_t i) { return a[i] * b[i]; });
    case Kind::kDiv:
      return Generate(term, [&](int64_t i) { return a[i] / b[i]; });
    case Kind::kMax:
      return Generate(term, [&](int64_t i) { return Larger(a[i], b[i]); });
    case Kind::kPow:
      return Generate(term, [&](int64_t i) { return std::pow(a[i], b[i]); });
    case Kind::kLess:
      return Generate(term, [&](int64_t i) { return a[i] < b[i] ? 1 : 0; });
    case Kind::kEqual:
      return Generate(term, [&](int64_t i) { return a[i] == b[i] ? 1 : 0; });
    case Kind::kWhere:
      return Generate(term, [&](int64_t i) { return a[i] != 0 ? b[i] : c[i]; });
    case Kind::kFloor:
      return Generate(term, [&](int64_t i) { return std::floor(a[i]); });
    case Kind::kErf:
      return Generate(term, [&](int64_t i) { return std::erf(a[i]); });
    case Kind::kUnary: {
      const UnaryFunction function =
          UnaryFunctionNamed(term.String("function")).value_or(UnaryFunction::kSin);
      return Generate(term, [&](int64_t i) { return Apply(function, a[i]); });
    }
    default:
      return Generate(term, [&](int64_t i) { return a[i]; });
  }
}

int64_t InnerElements(const Tensor& x, int64_t axis) {
  return NumElements(std::span(x.shape()).subspan(axis + 1));
}

Tensor Reduce(Term term, const Tensor& operand) {
  const Tensor x = operand.As(DType::kF64);
  const int64_t count = x.dim(term.Int("axis"));
  const int64_t inner = InnerElements(x, term.Int("axis"));
  const double* values = x.values<double>().data();
  const bool largest = term.is(Kind::kLargest);
  return Generate(term, [&](int64_t i) {
    double total = largest ? -std::numeric_limits<double>::infinity() : 0;
    for (int64_t k = 0; k < count; ++k) {
      const double value = values[(i / inner * count + k) * inner + i % inner];
      total = largest ? Larger(total, value) : total + value;
    }
    return term.is(Kind::kMean) ? total / static_cast<double>(count) : total;
  });
}

Tensor Multiply(Term term, const Operands& in) {
  const Tensor a = in[0].As(DType::kF64);
  const Tensor b = in[1].As(DType::kF64);
  const int64_t depth = a.dim(-1);
  const int64_t columns = b.dim(-1);
  const double* left = a.values<double>().data();
  const double* right = b.values<double>().data();
  return Generate(term, [&](int64_t i) {
    const int64_t row = i / columns;
    const int64_t batch = b.rank() == 2 ? 0 : row / a.dim(-2);
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k)
      sum += left[row * depth + k] * right[(batch * depth + k) * columns + i % columns];
    return sum;
  });
}

absl::StatusOr<Tensor> Take(Term term, const Tensor& x, const Tensor& operand) {
  const Tensor indices = operand.As(DType::kI64);
  const int64_t count = x.dim(term.Int("axis"));
  const int64_t entry = InnerElements(x, term.Int("axis")) * SizeOf(x.dtype());
  Tensor result = Tensor::Uninitialized({x.dtype(), term.shape()});
  std::byte* target = result.mutable_bytes().data();
  for (int64_t start = 0; start < x.type().bytes(); start += count * entry) {
    for (const int64_t index : indices.values<int64_t>()) {
      if (index < 0 || index >= count)
        return InvalidArgument("constant index ", index, " is outside an axis of size ", count);
      target = std::copy_n(x.bytes().data() + start + index * entry, entry, target);
    }
  }
  return result;
}

absl::StatusOr<Tensor> Step(Term term, Operands in) {
  switch (term.kind()) {
    case Kind::kStored:
      return term.graph().stored(term.String("name")).Materialize();
    case Kind::kRange:
      return Generate(term, [start = term.Float("start"), step = term.Float("step")](int64_t i) {
        return start + step * static_cast<double>(i);
      });
    case Kind::kReshape:
      return in[0].Reshaped(term.shape());
    case Kind::kPermute:
      return Transpose(in[0], term.Ints("perm"));
    case Kind::kExpand:
      return Broadcast(in[0], term.shape());
    case Kind::kSlice:
      return Slice(in[0], term.Int("axis"), term.Int("start"), term.dim(term.Int("axis")));
    case Kind::kConcat:
      for (Tensor& part : in) part = part.As(term.dtype());
      return Concat(in, term.Int("axis"));
    case Kind::kPad:
      return Pad(in[0], term.Int("axis"), term.Int("before"), term.Int("after"));
    case Kind::kTake:
      return Take(term, in[0], in[1]);
    case Kind::kRound:
      return in[0].As(static_cast<DType>(term.Int("dtype"))).As(DType::kF32);
    case Kind::kSum:
    case Kind::kMean:
    case Kind::kLargest:
      return Reduce(term, in[0]);
    case Kind::kMatmul:
      return Multiply(term, in);
    default:
      return Elementwise(term, std::move(in));
  }
}

}  // namespace

absl::StatusOr<Tensor> Evaluate(Term constant, int64_t& work) {
  // By id, which is an order of evaluation. Chains can be too long to recurse along.
  std::map<int32_t, int> uses = {{constant->id, 1}};
  int64_t steps = 0;
  for (auto next = uses.rbegin(); next != uses.rend(); ++next) {
    const Term term = constant.graph().at(next->first);
    if (!term.is(Kind::kStored))
      steps += term.elements() * (term.is(Kind::kMatmul) ? term[0].dim(-1) : 1);
    steps += kVisit;
    for (const Term operand : term->operands) ++uses[operand->id];
  }
  work += steps;
  if (steps > kMaxSteps) return InvalidArgument("a constant takes over 2^31 steps to fold");
  std::map<int32_t, Tensor> values;
  int64_t held = 0;
  for (const auto& [id, count] : uses) {
    if (held > kMaxHeldBytes) return InvalidArgument("a constant takes over 2 GiB to fold");
    const Term term = constant.graph().at(id);
    Operands operands;
    operands.reserve(term->operands.size());
    for (const Term operand : term->operands) {
      operands.push_back(values.at(operand->id));
      if (--uses.at(operand->id) > 0) continue;
      held -= operands.back().type().bytes();
      values.erase(operand->id);
    }
    NPUKIT_ASSIGN_OR_RETURN(values[id], Step(term, std::move(operands)));
    held += values[id].type().bytes();
  }
  return values.at(constant->id);
}

}  // namespace npukit::frontend
