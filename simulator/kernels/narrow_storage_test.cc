#include "simulator/kernels/narrow_storage.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "hwy/targets.h"
#include "sdk/base/testing.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;

constexpr const char* kDeclarations[] = {
    "f16_bits=9 f32_bits=10",
    "f16_bits=7 f32_bits=22 rounding=toward_zero",
    "subnormals=flush",
    "rounding=toward_zero",
    "f16_bits=8 f32_bits=15 subnormals=flush rounding=toward_zero",
};

std::vector<float> Results(const std::string& declaration, DType dtype, std::vector<float> values) {
  RoundResults(*Numerics::Parse(declaration), dtype, values.data(), values.size());
  return values;
}

void ExpectAsStored(const Numerics& numerics, DType dtype, const std::vector<float>& before,
                    const std::vector<float>& after) {
  for (size_t i = 0; i < before.size(); ++i) {
    const float expected = numerics.Stored(before[i], dtype);
    if (std::isnan(expected) ? std::isnan(after[i])
                             : std::bit_cast<int>(after[i]) == std::bit_cast<int>(expected)) {
      continue;
    }
    FAIL() << NameOf(dtype) << ": " << before[i] << " became " << after[i] << ", not " << expected;
  }
}

template <typename Check>
void ForEachTargetAndDeclaration(Check check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const char* declaration : kDeclarations) {
      SCOPED_TRACE(absl::StrCat(hwy::TargetName(target), " ", declaration));
      check(*Numerics::Parse(declaration));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

// With 9 bits, the values after 1 are 2^-9 apart, and the subnormals 2^-23.
TEST(NarrowStorageTest, TiesGoToEven) {
  EXPECT_THAT(Results("f16_bits=9", DType::kF16,
                      {1 + 0x1p-10f, 1 + 0x3p-10f, 1 + 0x1p-10f + 0x1p-23f, 0x1p-24f, 0x3p-24f}),
              ElementsAre(1, 1 + 0x1p-8f, 1 + 0x1p-9f, 0, 0x1p-22f));
}

// The largest value with 9 bits is 2^16 - 2^6.
TEST(NarrowStorageTest, OnlyTruncationStopsAtTheLargestValue) {
  const std::vector<float> values = {65503, 65504, -1e9f, INFINITY};
  EXPECT_THAT(Results("f16_bits=9", DType::kF16, values),
              ElementsAre(65472, INFINITY, -INFINITY, INFINITY));
  EXPECT_THAT(Results("f16_bits=9 rounding=toward_zero", DType::kF16, values),
              ElementsAre(65472, 65472, -65472, INFINITY));
}

TEST(NarrowStorageTest, RoundsResultsAsTheDeclarationDefines) {
  std::mt19937 random(1);
  std::vector<float> values = {0.f, -0.f, INFINITY, -INFINITY, std::bit_cast<float>(0x7FFFFFFF)};
  // Words with their low bits cleared are often ties.
  for (int i = 0; i < 20000; ++i)
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(random()) >> i % 20 << i % 20));
  ForEachTargetAndDeclaration([&](const Numerics& numerics) {
    for (const DType dtype : {DType::kF32, DType::kBF16, DType::kF16}) {
      std::vector<float> rounded = values;
      RoundResults(numerics, dtype, rounded.data(), rounded.size());
      ExpectAsStored(numerics, dtype, values, rounded);
    }
  });
}

TEST(NarrowStorageTest, RoundsEveryOperandOf16Bits) {
  std::vector<uint16_t> words(1 << 16);
  std::iota(words.begin(), words.end(), 0);
  ForEachTargetAndDeclaration([&](const Numerics& numerics) {
    for (const DType dtype : {DType::kBF16, DType::kF16}) {
      std::vector<std::byte> rounded(2 * words.size());
      RoundOperands(numerics, dtype, std::as_bytes(std::span(words)).data(), rounded.data(),
                    words.size());
      std::vector<float> before(words.size());
      std::vector<float> after(words.size());
      ConvertElements(dtype, words.data(), DType::kF32, before.data(), words.size());
      ConvertElements(dtype, rounded.data(), DType::kF32, after.data(), words.size());
      ExpectAsStored(numerics, dtype, before, after);
    }
  });
}

}  // namespace
}  // namespace npukit::sim
