#include "simulator/kernels/gemm.h"

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "sdk/quant/quantized_type.h"

namespace npukit::sim {
namespace {

// A matrix whose values every float type holds exactly.
struct Operand {
  Operand(std::mt19937& random, DType dtype, int64_t rows, int64_t columns, int low, int high,
          float unit)
      : values(rows * columns), bytes(values.size() * SizeOf(dtype)) {
    for (float& value : values) value = unit * (low + static_cast<int>(random() % (high - low)));
    view = {bytes.data(), dtype, columns * SizeOf(dtype)};
    Encode();
  }

  void Encode() {
    if (view.dtype != DType::kU8)
      return ConvertElements(DType::kF32, values.data(), view.dtype, bytes.data(), values.size());
    for (size_t i = 0; i < values.size(); ++i) bytes[i] = static_cast<std::byte>(values[i]);
  }

  std::vector<float> values;
  std::vector<std::byte> bytes;
  MatrixView view;
};

struct Case {
  int64_t m;
  int64_t n;
  int64_t k;
  DType dtype = DType::kBF16;
  bool transposed = true;
  bool accumulate = false;
  int bits = 0;
  int64_t group = 1;
  bool zero_points = false;
  int64_t repeated_rows = 0;
  const float* code_values = nullptr;
  int64_t block_rows = 1;
};

// The operands are small multiples of powers of two, so no sum rounds, in any order.
void ExpectExact(const Case& c) {
  SCOPED_TRACE(absl::StrCat(c.m, "x", c.n, "x", c.k, " ", NameOf(c.dtype), " bits ", c.bits,
                            c.transposed ? " transposed" : "", c.accumulate ? " accumulate" : ""));
  std::mt19937 random(c.m + c.n + c.k);
  Operand a(random, c.dtype, c.m, c.k, -7, 8, 0.25f);
  for (int64_t i = (c.m - c.repeated_rows) * c.k; i < c.m * c.k; ++i)
    a.values[i] = a.values[i - c.k];
  a.Encode();
  Operand b = c.bits != 0    ? Operand(random, DType::kU8, c.n, c.k * c.bits / 8, 0, 256, 1)
              : c.transposed ? Operand(random, c.dtype, c.n, c.k, -15, 16, 0.5f)
                             : Operand(random, c.dtype, c.k, c.n, -15, 16, 0.5f);
  if (c.code_values != nullptr && c.bits == 8) {
    // From 1 to 15, with either sign.
    const auto is_plain = [&](float code) {
      const float size = std::abs(c.code_values[static_cast<int>(code)]);
      return size >= 1 && size < 16;
    };
    for (float& code : b.values) {
      while (!is_plain(code)) code = random() % 256;
    }
    b.Encode();
  }
  const int64_t groups = c.bits != 0 ? c.k / c.group : 1;
  const Operand scales(random, c.dtype, c.n, groups, 1, 4, 0.5f);
  const Operand zeros(random, DType::kU8, c.n, groups, 0, 16, 1);
  const auto weight = [&](int64_t j, int64_t k) {
    if (c.bits == 0) return b.values[c.transposed ? j * c.k + k : k * c.n + j];
    const auto byte = static_cast<int>(b.values[(j * c.k + k) * c.bits / 8]);
    const int code = c.bits == 8 ? byte : (byte >> (k % 2 * 4)) & 15;
    const int64_t at = j / c.block_rows * groups + k / c.group;
    if (c.code_values != nullptr) return c.code_values[code] * scales.values[at];
    return (code - (c.zero_points ? zeros.values[at] : 1 << (c.bits - 1))) * scales.values[at];
  };
  const Operand before(random, DType::kF32, c.m, c.n, -9, 9, 1);
  std::vector<float> expected = c.accumulate ? before.values : std::vector<float>(c.m * c.n);
  for (int64_t j = 0; j < c.n; ++j) {
    for (int64_t k = 0; k < c.k; ++k) {
      const float w = weight(j, k);
      for (int64_t i = 0; i < c.m; ++i) expected[i * c.n + j] += a.values[i * c.k + k] * w;
    }
  }
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<float> actual = before.values;
    const Gemm gemm{.m = c.m,
                    .n = c.n,
                    .k = c.k,
                    .a = a.view,
                    .b = b.view,
                    .c = {reinterpret_cast<std::byte*>(actual.data()), DType::kF32, c.n * 4},
                    .transposed = c.transposed,
                    .accumulate = c.accumulate,
                    .bits = c.bits,
                    .group = c.group,
                    .scales = scales.view,
                    .zero_points = c.zero_points ? zeros.view : MatrixView{},
                    .code_values = c.code_values,
                    .block_rows = c.block_rows};
    const int64_t cut = c.n > kColumnStep ? kColumnStep : c.n;
    Multiply(gemm, 0, cut);
    if (cut < c.n) Multiply(gemm, cut, c.n);
    hwy::SetSupportedTargetsForTest(0);
    EXPECT_EQ(actual, expected) << hwy::TargetName(target);
  }
}

TEST(GemmTest, MultipliesFloatsOfEveryShape) {
  for (const DType dtype : {DType::kF32, DType::kBF16, DType::kF16}) {
    for (const int64_t m : {1, 3, 5, 7, 10, 23}) {
      for (const auto& [n, k] :
           {std::pair{1, 1}, {5, 33}, {64, 48}, {90, 150}, {120, 33}, {45, 602}}) {
        for (const int flags : {0, 1, 2, 3})
          ExpectExact({m, n, k, dtype, flags < 2, flags % 2 == 1});
      }
    }
  }
  for (const int64_t m : {7, 16, 17, 40, 64}) {
    for (const int bits : {0, 4, 8})
      ExpectExact({.m = m, .n = 104, .k = 1600, .accumulate = m == 17, .bits = bits, .group = 32});
  }
  ExpectExact({.m = 200, .n = 33, .k = 530});
}

TEST(GemmTest, MultipliesCodes) {
  for (const int bits : {4, 8}) {
    for (const int64_t m : {1, 4, 9}) {
      for (const int64_t group : {8, 16, 24, 32, 64, 96, 192}) {
        for (const bool flag : {false, true}) {
          ExpectExact({.m = m,
                       .n = 39,
                       .k = 384,
                       .accumulate = flag == (m == 1),
                       .bits = bits,
                       .group = group,
                       .zero_points = flag});
        }
      }
    }
  }
}

TEST(GemmTest, MultipliesCodesOfFloats) {
  for (const ElementFormat& format : ElementFormats()) {
    if (!format.floating) continue;
    for (const int64_t m : {1, 4, 9}) {
      for (const auto& [group, block_rows] : {std::pair{16, 1}, {32, 1}, {128, 5}, {384, 1}}) {
        ExpectExact({.m = m,
                     .n = 39,
                     .k = 384,
                     .bits = format.bits,
                     .group = group,
                     .code_values = format.floating->values().data(),
                     .block_rows = block_rows});
      }
    }
  }
}

TEST(GemmTest, ReadsEveryCodeOfE4m3) {
  const auto& values = FindElementFormat("e4m3", 8)->floating->values();
  std::vector<std::byte> codes(256 * 64);
  for (int code = 0; code < 256; ++code)
    codes[code * 64 + code % 64] = static_cast<std::byte>(code);
  std::vector<float> ones(9 * 256, 1);
  const MatrixView one{reinterpret_cast<std::byte*>(ones.data()), DType::kF32, 4};
  for (const int64_t m : {1, 9}) {
    std::vector<float> sums(m * 256);
    Multiply({.m = m,
              .n = 256,
              .k = 64,
              .a = one,
              .b = {codes.data(), DType::kU8, 64},
              .c = {reinterpret_cast<std::byte*>(sums.data()), DType::kF32, 256 * 4},
              .transposed = true,
              .bits = 8,
              .group = 64,
              .scales = one,
              .code_values = values.data()},
             0, 256);
    for (int code = 0; code < 256; ++code)
      EXPECT_TRUE(code % 128 == 127 ? std::isnan(sums[code]) : sums[code] == values[code]) << code;
  }
}

TEST(GemmTest, GivesRepeatedRowsTheirOwnSums) {
  for (const int64_t repeated : {1, 12, 19}) {
    for (const bool accumulate : {false, true})
      ExpectExact({.m = 20, .n = 40, .k = 64, .accumulate = accumulate, .repeated_rows = repeated});
  }
}

}  // namespace
}  // namespace npukit::sim
