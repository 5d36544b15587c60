#include "simulator/kernels/rows.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <numeric>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/rows.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The coefficients run from the highest power down.
template <typename... Rest>
HWY_INLINE Vector Polynomial(Vector x, float first, Rest... rest) {
  Vector sum = Splat(first);
  ((sum = hn::MulAdd(sum, x, Splat(rest))), ...);
  return sum;
}

// Splits x into n ln 2 + r, and sums the series of e^r. Results near or below the subnormals are 0.
HWY_INLINE Vector Exp(Vector x) {
  const hn::RebindToSigned<Floats> ints;
  const Vector capped = hn::IfThenElse(hn::Gt(x, Splat(89.f)), Splat(89.f), x);
  // Adding 1.5 * 2^23 rounds to an integer, which then lies in the low bits.
  const Vector magic = Splat(12582912.f);
  const Vector shifted = hn::MulAdd(capped, Splat(1.44269504f), magic);
  const Vector n = hn::Sub(shifted, magic);
  const Vector r =
      hn::MulAdd(n, Splat(2.12194440e-4f), hn::MulAdd(n, Splat(-0.693359375f), capped));
  // Twice the series and half the power, so that n = 128 has an exponent.
  const Vector series =
      Polynomial(r, 2.f / 5040, 2.f / 720, 2.f / 120, 2.f / 24, 2.f / 6, 1.f, 2.f, 2.f);
  const auto power = hn::ShiftLeft<23>(hn::Add(hn::BitCast(ints, shifted), hn::Set(ints, 126)));
  return hn::IfThenZeroElse(hn::Lt(x, Splat(-86.9f)), hn::Mul(series, hn::BitCast(kFloats, power)));
}

// x sigmoid(y)
HWY_INLINE Vector Gate(Vector x, Vector y) {
  return hn::Div(x, hn::Add(Splat(1), Exp(hn::Neg(y))));
}

HWY_INLINE Vector Tanh(Vector x) {
  const Vector size = hn::Abs(x);
  const Vector far = hn::Sub(Splat(1), Gate(Splat(2), hn::Mul(size, Splat(-2))));
  const Vector near = hn::Mul(size, Polynomial(hn::Mul(x, x), 21844.f / 6081075, -1382.f / 155925,
                                               62.f / 2835, -17.f / 315, 2.f / 15, -1.f / 3, 1.f));
  return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(size, Splat(0.4f)), near, far), x);
}

// Uses the Chebyshev fit of erfc in Numerical Recipes, whose relative error is 1.2e-7.
HWY_INLINE Vector Gelu(Vector x) {
  const Vector z = hn::Mul(hn::Abs(x), Splat(0.707106781f));
  const Vector t = hn::Div(Splat(1), hn::MulAdd(z, Splat(0.5f), Splat(1)));
  const Vector fit =
      Polynomial(t, 0.17087277f, -0.82215223f, 1.48851587f, -1.13520398f, 0.27886807f, -0.18628806f,
                 0.09678418f, 0.37409196f, 1.00002368f, -1.26551223f);
  const Vector tail = hn::Mul(hn::Mul(t, Splat(0.5f)), Exp(hn::NegMulAdd(z, z, fit)));
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail)));
}

template <typename Function, typename... Sources>
HWY_INLINE void Map(float* target, int64_t count, Function f, const Sources*... sources) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(f(LoadFloats(sources + i)...), kFloats, target + i);
  }
  if (i == count) return;
  hn::StoreN(f(LoadFirstFloats(sources + i, count - i)...), kFloats, target + i, count - i);
}

// Two chains hide the latency of `step`. Missing lanes read as `identity`.
template <typename Step>
HWY_INLINE hn::Vec2<Floats> Fold(const float* source, int64_t count, float identity, Step step) {
  Vector even = Splat(identity);
  Vector odd = even;
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    even = step(even, LoadFloats(source + i));
    odd = step(odd, LoadFloats(source + i + kLanes));
  }
  for (; i < count; i += kLanes) {
    even = step(even, hn::LoadNOr(Splat(identity), kFloats, source + i, count - i));
  }
  return hn::Create2(kFloats, even, odd);
}

HWY_INLINE float Total(hn::Vec2<Floats> chains) {
  return hn::ReduceSum(kFloats, hn::Add(hn::Get2<0>(chains), hn::Get2<1>(chains)));
}

void WidenRow(DType dtype, const std::byte* source, float* target, int64_t count) {
  WithElementType(dtype, [&]<typename T>(T*) HWY_ATTR {
    Map(target, count, [](Vector x) HWY_ATTR { return x; }, reinterpret_cast<const T*>(source));
  });
}

std::array<float, 256> ValuesOf(DType float8) {
  std::array<uint8_t, 256> codes;
  std::iota(codes.begin(), codes.end(), 0);
  std::array<float, 256> values;
  ConvertElements(float8, codes.data(), DType::kF32, values.data(), std::ssize(values));
  return values;
}

void WidenBytes(DType dtype, const std::byte* source, float* target, int64_t count) {
  const auto* const codes = reinterpret_cast<const uint8_t*>(source);
  int64_t i = dtype == DType::kF8E4M3 ? WidenE4m3(source, 1, target, count) : 0;
  if (dtype == DType::kU8) {
    for (; i + kLanes <= count; i += kLanes) {
      const auto ints = hn::PromoteTo(hn::RebindToSigned<Floats>(),
                                      hn::LoadU(hn::Rebind<uint8_t, Floats>(), codes + i));
      hn::StoreU(hn::ConvertTo(kFloats, ints), kFloats, target + i);
    }
    std::copy(codes + i, codes + count, target + i);
    return;
  }
  static const std::array kValues = {ValuesOf(DType::kF8E4M3), ValuesOf(DType::kF8E5M2),
                                     ValuesOf(DType::kF8E8M0)};
  const auto& values = kValues.at(static_cast<int>(dtype) - static_cast<int>(DType::kF8E4M3));
  for (; i < count; ++i) target[i] = values[codes[i]];
}

void NarrowRow(const float* source, DType dtype, std::byte* target, int64_t count) {
  WithElementType(dtype, [&]<typename T>(T*) HWY_ATTR {
    if constexpr (std::is_same_v<T, float>) {
      std::memcpy(target, source, count * sizeof(float));
    } else {
      const hn::Rebind<T, Floats> halves;
      T* const out = reinterpret_cast<T*>(target);
      int64_t i = 0;
      for (; kConvertsInLanes<T> && i + kLanes <= count; i += kLanes) {
        hn::StoreU(hn::DemoteTo(halves, LoadFloats(source + i)), halves, out + i);
      }
      if (i < count) ConvertElements(DType::kF32, source + i, dtype, out + i, count - i);
    }
  });
}

void CombineRows(Arithmetic op, const float* a, const float* b, float* target, int64_t count) {
  switch (op) {
    case Arithmetic::kAdd:
      return Map(target, count, [](Vector x, Vector y) HWY_ATTR { return hn::Add(x, y); }, a, b);
    case Arithmetic::kSub:
      return Map(target, count, [](Vector x, Vector y) HWY_ATTR { return hn::Sub(x, y); }, a, b);
    case Arithmetic::kMul:
      return Map(target, count, [](Vector x, Vector y) HWY_ATTR { return hn::Mul(x, y); }, a, b);
    case Arithmetic::kDiv:
      return Map(target, count, [](Vector x, Vector y) HWY_ATTR { return hn::Div(x, y); }, a, b);
    case Arithmetic::kMax:
      return Map(
          target, count,
          [](Vector x, Vector y) HWY_ATTR {
            return hn::IfThenElse(hn::IsEitherNaN(x, y), hn::Add(x, y), hn::Max(x, y));
          },
          a, b);
  }
}

void ActivateRow(Activation activation, const float* source, float* target, int64_t count) {
  const auto map = [&](auto f) HWY_ATTR { Map(target, count, f, source); };
  switch (activation) {
    case Activation::kNone:
      if (source != target) std::memcpy(target, source, count * sizeof(float));
      return;
    case Activation::kRelu:
      return map([](Vector x) HWY_ATTR { return hn::IfThenZeroElse(hn::Lt(x, Splat(0)), x); });
    case Activation::kGelu:
      return map([](Vector x) HWY_ATTR { return Gelu(x); });
    case Activation::kGeluTanh:
      // (1 + tanh u) / 2 is sigmoid(2u).
      return map([](Vector x) HWY_ATTR {
        return Gate(x, hn::Mul(x, Polynomial(hn::Mul(x, x), 0.0713548163f, 1.59576912f)));
      });
    case Activation::kQuickGelu:
      return map([](Vector x) HWY_ATTR { return Gate(x, hn::Mul(x, Splat(1.702f))); });
    case Activation::kSilu:
      return map([](Vector x) HWY_ATTR { return Gate(x, x); });
    case Activation::kTanh:
      return map([](Vector x) HWY_ATTR { return Tanh(x); });
    case Activation::kSigmoid:
      return map([](Vector x) HWY_ATTR { return Gate(Splat(1), x); });
  }
}

void ScaleShiftRow(const float* source, float scale, float shift, float* target, int64_t count) {
  const auto f = [=](Vector x) HWY_ATTR { return hn::MulAdd(x, Splat(scale), Splat(shift)); };
  Map(target, count, f, source);
}

float SumRow(const float* source, int64_t count) {
  return Total(Fold(source, count, 0, [](Vector s, Vector x) HWY_ATTR { return hn::Add(s, x); }));
}

float ExpAndSumRow(const float* source, float scale, float shift, float* target, int64_t count) {
  const auto f = [=](Vector x)
                     HWY_ATTR { return Exp(hn::Sub(hn::Mul(x, Splat(scale)), Splat(shift))); };
  Map(target, count, f, source);
  return SumRow(target, count);
}

float SumOfSquaresRow(const float* source, int64_t count) {
  return Total(
      Fold(source, count, 0, [](Vector s, Vector x) HWY_ATTR { return hn::MulAdd(x, x, s); }));
}

float MaximumRow(const float* source, int64_t count) {
  const auto chains =
      Fold(source, count, -kInfinity, [](Vector m, Vector x) HWY_ATTR { return hn::Max(m, x); });
  return hn::ReduceMax(kFloats, hn::Max(hn::Get2<0>(chains), hn::Get2<1>(chains)));
}

void RotateRow(const float* table, float* head, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const size_t left = count - i;
    const Vector cos = hn::LoadN(kFloats, table + i, left);
    const Vector sin = hn::LoadN(kFloats, table + count + i, left);
    const Vector x = hn::LoadN(kFloats, head + i, left);
    const Vector y = hn::LoadN(kFloats, head + count + i, left);
    hn::StoreN(hn::NegMulAdd(y, sin, hn::Mul(x, cos)), kFloats, head + i, left);
    hn::StoreN(hn::MulAdd(x, sin, hn::Mul(y, cos)), kFloats, head + count + i, left);
  }
}

}  // namespace
}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npukit::sim {

HWY_EXPORT(WidenRow);
HWY_EXPORT(WidenBytes);
HWY_EXPORT(NarrowRow);
HWY_EXPORT(CombineRows);
HWY_EXPORT(ActivateRow);
HWY_EXPORT(ScaleShiftRow);
HWY_EXPORT(ExpAndSumRow);
HWY_EXPORT(SumRow);
HWY_EXPORT(SumOfSquaresRow);
HWY_EXPORT(MaximumRow);
HWY_EXPORT(RotateRow);

// Whether the loops above convert the type. Any other goes an element at a time.
static bool HasLanes(DType dtype) {
  return dtype == DType::kF32 || dtype == DType::kBF16 || dtype == DType::kF16;
}

void Widen(DType dtype, const std::byte* source, float* target, int64_t count) {
  if (dtype == DType::kU8 || IsFloat8(dtype))
    return HWY_DYNAMIC_DISPATCH(WidenBytes)(dtype, source, target, count);
  if (!HasLanes(dtype)) return ConvertElements(dtype, source, DType::kF32, target, count);
  HWY_DYNAMIC_DISPATCH(WidenRow)(dtype, source, target, count);
}

void Narrow(const float* source, DType dtype, std::byte* target, int64_t count) {
  if (!HasLanes(dtype)) return ConvertElements(DType::kF32, source, dtype, target, count);
  HWY_DYNAMIC_DISPATCH(NarrowRow)(source, dtype, target, count);
}

void Combine(Arithmetic op, const float* a, const float* b, float* target, int64_t count) {
  HWY_DYNAMIC_DISPATCH(CombineRows)(op, a, b, target, count);
}

void Activate(Activation activation, const float* source, float* target, int64_t count) {
  HWY_DYNAMIC_DISPATCH(ActivateRow)(activation, source, target, count);
}

void ScaleShift(const float* source, float scale, float shift, float* target, int64_t count) {
  HWY_DYNAMIC_DISPATCH(ScaleShiftRow)(source, scale, shift, target, count);
}

float ExpAndSum(const float* source, float scale, float shift, float* target, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(ExpAndSumRow)(source, scale, shift, target, count);
}

float Sum(const float* source, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(SumRow)(source, count);
}

float SumOfSquares(const float* source, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(SumOfSquaresRow)(source, count);
}

float Maximum(const float* source, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(MaximumRow)(source, count);
}

void Rotate(const float* table, float* head, int64_t count) {
  HWY_DYNAMIC_DISPATCH(RotateRow)(table, head, count);
}

}  // namespace npukit::sim
#endif
