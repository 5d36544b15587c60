#include "sdk/quant/scale_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "sdk/quant/round_to_nearest.h"
#include "sdk/tensor/dtype.h"

namespace npukit {
namespace {

// The candidates of a block are tried side by side, so that the compiler can vectorize the loop
// over them without changing the order of any sum.
constexpr int kCandidates = 16;
using Lanes = std::array<float, kCandidates>;

struct Candidates {
  Lanes scales;
  Lanes zero_points;
};

// Adding and subtracting this rounds a small float to an integer, ties to even.
constexpr float kRounder = 0x1.8p23f;

constexpr float kLastCode = 15;

// Integer grids span from 104% of the block's range down to 69%.
constexpr float kWidestSpan = 1.04f;
constexpr float kSpanStep = 0.025f;

float Clamp(float x, float low, float high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

// `round(steps, lane)` gives the nearest value of the element format, in units of the scale.
template <typename Round>
int LeastError(std::span<const float> weights, const float* importance, const Lanes& scales,
               Round round) {
  Lanes inverses;
  for (int lane = 0; lane < kCandidates; ++lane) inverses[lane] = 1 / scales[lane];
  Lanes errors = {};
  for (size_t i = 0; i < weights.size(); ++i) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kCandidates; ++lane) {
      const float error = round(weights[i] * inverses[lane], lane) * scales[lane] - weights[i];
      errors[lane] += importance[i] * error * error;
    }
  }
  int best = 0;
  for (int lane = 1; lane < kCandidates; ++lane) {
    if (errors[lane] < errors[best]) best = lane;
  }
  return best;
}

// e2m1 has steps of 0.5 up to 2, of 1 up to 4, and of 2 up to 6.
float RoundToE2M1(float x) {
  x = Clamp(x, -6, 6);
  float rounder = std::abs(x) < 2 ? kRounder / 2 : kRounder;
  rounder = std::abs(x) < 4 ? rounder : kRounder * 2;
  return (x + rounder) - rounder;
}

// The first candidate is always the absmax grid.
Candidates IntegerCandidates(std::span<const float> weights, const BlockGrid& absmax,
                             bool has_zero_points) {
  const auto [least, most] = std::ranges::minmax(weights);
  const float high = has_zero_points ? std::max(most, 0.f) : std::max(most, -least);
  const float low = has_zero_points ? std::min(least, 0.f) : -high;
  Candidates candidates;
  candidates.scales.fill(absmax.scale);
  candidates.zero_points.fill(static_cast<float>(absmax.zero_point));
  for (int lane = 1; lane < kCandidates; ++lane) {
    const float span = kWidestSpan - kSpanStep * static_cast<float>(lane - 1);
    const float scale = candidates.scales[lane] = (high - low) * span / kLastCode;
    if (!has_zero_points) continue;
    candidates.zero_points[lane] =
        Clamp(std::rint((kLastCode - (high + low) / scale) / 2), 0, kLastCode);
  }
  return candidates;
}

// An 8-bit scale has few values, so the candidates are the codes around that of the absmax grid.
// Most lie above it: e2m1 is coarse from 4 to 6, and a block may do better without that step.
uint8_t NeighbouringCode(uint8_t code, int lane, DType scale) {
  constexpr int kBelow = 5;
  const int last_finite = scale == DType::kF8E8M0 ? 0xFE : 0x7E;
  return std::clamp(code + (lane <= kBelow ? -lane : lane - kBelow), 1, last_finite);
}

}  // namespace

Grid SearchGrid(const Tensor& matrix, const QuantizedType& type,
                std::span<const float> importance) {
  Grid grid = AbsmaxGrid(matrix, type);
  const bool floating = type.element->floating.has_value();
  const bool searchable = floating ? type.scale == DType::kF8E8M0 || type.scale == DType::kF8E4M3
                                   : type.scale == DType::kF32;
  if (type.element->bits != 4 || type.block_rows != 1 || !searchable) return grid;

  const std::vector<float> ones(importance.empty() ? matrix.dim(1) : 0, 1.f);
  if (importance.empty()) importance = ones;
  std::array<float, 256> scale_of_code = {};
  for (int code = 0; floating && code < 256; ++code) {
    const auto byte = static_cast<uint8_t>(code);
    ConvertElements(type.scale, &byte, DType::kF32, &scale_of_code[code], 1);
  }

  int64_t index = 0;
  for (int64_t row = 0; row < matrix.dim(0); ++row) {
    const std::vector<float> values = matrix.Row(row).ToFloats();
    const std::vector<BlockGrid> blocks = grid.BlocksOf(row);
    for (int64_t block = 0; block < std::ssize(blocks); ++block, ++index) {
      if (!std::isnormal(blocks[block].scale)) continue;
      const auto weights =
          std::span(values).subspan(block * type.block_columns, type.block_columns);
      const float* const counts = importance.data() + block * type.block_columns;
      if (floating) {
        uint8_t& code = grid.scales.mutable_values<uint8_t>()[index];
        Lanes scales;
        for (int lane = 0; lane < kCandidates; ++lane)
          scales[lane] =
              scale_of_code[NeighbouringCode(code, lane, type.scale)] * grid.tensor_scale;
        const int best =
            LeastError(weights, counts, scales, [](float x, int) { return RoundToE2M1(x); });
        code = NeighbouringCode(code, best, type.scale);
        continue;
      }
      const Candidates tried = IntegerCandidates(weights, blocks[block], type.has_zero_points);
      const int best = LeastError(weights, counts, tried.scales, [&](float x, int lane) {
        const float zero = tried.zero_points[lane];
        return (Clamp(x, -zero, kLastCode - zero) + kRounder) - kRounder;
      });
      grid.scales.mutable_values<float>()[index] = tried.scales[best];
      if (type.has_zero_points)
        grid.zero_points.mutable_values<uint8_t>()[index] =
            static_cast<uint8_t>(tried.zero_points[best]);
    }
  }
  return grid;
}

}  // namespace npukit
