#include "simulator/kernels/narrow_gemm.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "hwy/targets.h"
#include "sdk/base/testing.h"

namespace npukit::sim {
namespace {

using Floats = std::vector<float>;

MatrixView ViewOf(Floats& values, int64_t columns) {
  return {reinterpret_cast<std::byte*>(values.data()), DType::kF32, columns * 4};
}

// a[m,k] times b[n,k] transposed, in calls of `step` terms.
Floats Product(const std::string& declaration, Floats a, Floats b, int64_t k, int64_t step) {
  const int64_t m = a.size() / k;
  const int64_t n = b.size() / k;
  Floats c(m * n, NAN);
  for (int64_t done = 0; done < k; done += step) {
    MultiplyNarrowly(*Numerics::Parse(declaration),
                     {.m = m,
                      .n = n,
                      .k = std::min(step, k - done),
                      .a = ViewOf(a, k).From(0, done),
                      .b = ViewOf(b, k).From(0, done),
                      .c = ViewOf(c, n),
                      .transposed = true,
                      .accumulate = done > 0},
                     {.position = done, .end = k});
  }
  return c;
}

float Dot(const std::string& declaration, const Floats& a, const Floats& b) {
  return Product(declaration, a, b, a.size(), a.size())[0];
}

float Total(const std::string& declaration, const Floats& a) {
  return Dot(declaration, a, Floats(a.size(), 1));
}

TEST(NarrowGemmTest, RoundsBothOperands) {
  // 4 bits step by 1/16 after 1, and 1 + 3/64 is nearer to the first step.
  const Floats x = {1 + 3.f / 64};
  EXPECT_EQ(Dot("operand_bits=4", x, x), 17.f / 16 * 17 / 16);
  EXPECT_EQ(Dot("operand_bits=4 rounding=toward_zero", x, x), 1);
}

TEST(NarrowGemmTest, ABlockHasTheStepOfItsLargest) {
  // Beside 16 the step is 1, and in the next block it is 1/32.
  const Floats x = {16, 0.75, 0.75, 0.75};
  EXPECT_EQ(Total("operand_bits=4 block_size=2", x), 16 + 1 + 1.5);
  EXPECT_EQ(Total("operand_bits=4 block_size=2 rounding=toward_zero", x), 16 + 0 + 1.5);
  EXPECT_EQ(Total("operand_bits=4 block_size=4", x), 19);
  EXPECT_EQ(Total("operand_bits=4 block_size=2", {0x1p-120f, 0x1p-124f}), 0x11p-124f);
}

TEST(NarrowGemmTest, ANarrowSumStalls) {
  // With 7 bits, the step is 2 from 256 on and 4 from 512 on. Adding half a step is a tie.
  const Floats ones(1000, 1);
  EXPECT_EQ(Total("accumulator_bits=7", ones), 256);
  EXPECT_EQ(Total("accumulator_bits=7 accumulator_rounding=nearest", ones), 256);
  EXPECT_EQ(Total("accumulator_bits=7 accumulate_every=2", ones), 512);
  EXPECT_EQ(Total("accumulator_bits=7 accumulate_every=4", ones), 1000);
  // The last group is rounded though it is not full.
  EXPECT_EQ(Total("accumulator_bits=7 accumulate_every=1024", Floats(1003, 1)), 1000);
  EXPECT_EQ(Total("accumulator_bits=7 accumulate_every=1024 accumulator_rounding=nearest",
                  Floats(1003, 1)),
            1004);
}

TEST(NarrowGemmTest, SpecialValuesPropagateUnlessThereAreNone) {
  for (const std::string narrow : {"operand_bits=4", "block_size=4", "accumulator_bits=7"}) {
    EXPECT_TRUE(std::isnan(Total(narrow, {1, NAN, 1}))) << narrow;
    EXPECT_EQ(Total(narrow, {1, -INFINITY, 1}), -INFINITY) << narrow;
  }
  EXPECT_EQ(Dot("nan=none", {NAN, 3}, {0, 1}), 3);
  EXPECT_EQ(Dot("nan=none", {-INFINITY}, {0.5}), -0x1p126f);
}

TEST(NarrowGemmTest, RoundsWeightsAfterDequantizing) {
  // Every code is 15, so every weight is (15 - 8) * 9 = 63. With 4 bits that truncates to 62.
  const int64_t k = 600;
  std::vector<std::byte> codes(k / 2, std::byte{0xFF});
  Floats ones(k, 1);
  Floats scale = {9};
  Floats c(1);
  MultiplyNarrowly(*Numerics::Parse("operand_bits=4 block_size=5 rounding=toward_zero"),
                   {.m = 1,
                    .n = 1,
                    .k = k,
                    .a = ViewOf(ones, k),
                    .b = {codes.data(), DType::kU8, k / 2},
                    .c = ViewOf(c, 1),
                    .transposed = true,
                    .bits = 4,
                    .group = k,
                    .scales = ViewOf(scale, 1)},
                   {.end = k});
  EXPECT_EQ(c[0], 62 * k);
}

// docs/declarations.md, one term at a time.
double DefinedDot(const Numerics& numerics, const float* a, const float* b, int64_t k) {
  const auto operand = [&](const float* row, int64_t i) {
    const int64_t first = i - i % numerics.block_size;
    float largest = 0;
    for (int64_t j = first; j < std::min(k, first + numerics.block_size); ++j)
      largest = std::max(largest, std::abs(row[j]));
    if (largest == 0) return 0.0;
    const double step = std::ldexp(1, std::ilogb(largest) - numerics.operand_bits);
    const bool nearest = numerics.rounding == Rounding::kNearest;
    return step * (nearest ? std::nearbyint(row[i] / step) : std::trunc(row[i] / step));
  };
  double sum = 0;
  for (int64_t i = 0; i < k; ++i) {
    sum += operand(a, i) * operand(b, i);
    if ((i + 1) % numerics.accumulate_every == 0 || i + 1 == k)
      sum = RoundToBits(sum, numerics.accumulator_bits, numerics.accumulator_rounding);
  }
  return sum;
}

// The operands are small integers, so fp32 rounds nothing and only the declaration does.
TEST(NarrowGemmTest, FollowsTheDefinitionAcrossPanelsAndCalls) {
  std::mt19937 random(1);
  const int64_t k = 300;
  for (const auto [m, n] : {std::pair(2, 67), std::pair(259, 1)}) {
    Floats a(m * k);
    Floats b(n * k);
    for (Floats* operand : {&a, &b}) {
      for (float& value : *operand) value = static_cast<int>(random() % 201) - 100;
    }
    for (const std::string declaration :
         {"operand_bits=5 accumulator_bits=9",
          "operand_bits=4 block_size=7 accumulator_bits=8 accumulate_every=11",
          "operand_bits=4 block_size=35 rounding=toward_zero",
          "accumulator_bits=7 accumulate_every=200 accumulator_rounding=nearest"}) {
      const Numerics numerics = *Numerics::Parse(declaration);
      Floats expected;
      for (int i = 0; i < m * n; ++i)
        expected.push_back(DefinedDot(numerics, &a[i / n * k], &b[i % n * k], k));
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(absl::StrCat(hwy::TargetName(target), " ", declaration));
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_EQ(Product(declaration, a, b, k, k), expected);
        EXPECT_EQ(Product(declaration, a, b, k, 70), expected);
      }
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

}  // namespace
}  // namespace npukit::sim
