#include "sdk/quant/error_feedback.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "sdk/base/status.h"

namespace npukit {
namespace {

// Rows that are rounded side by side. Each has its own sums, so the loops over them vectorize.
constexpr int64_t kLanes = 32;
using Lanes = std::array<float, kLanes>;

// The share of the median diagonal entry that is added to every one. GPTQ takes the mean, which
// the few huge activations of a sequence's first token would decide alone.
constexpr double kDamping = 0.01;

// Each diagonal entry also grows by a share of itself. That weakens the correlations, which are
// mostly noise when there are few tokens for the size of the block.
constexpr double kLeastShrinkage = 0.02;

// Overwrites the upper triangle of `a`, which is [n,n], with the R for which a = R^T R. False if
// `a` is not positive definite.
bool Cholesky(std::vector<double>& a, int64_t n) {
  // A panel of rows stays in the cache while every finished row is subtracted from it.
  constexpr int64_t kPanel = 16;
  const auto subtract = [&](int64_t finished, int64_t row) {
    const double* const source = &a[finished * n];
    double* const target = &a[row * n];
    const double factor = source[row];
    for (int64_t j = row; j < n; ++j) target[j] -= factor * source[j];
  };
  for (int64_t first = 0; first < n; first += kPanel) {
    const int64_t end = std::min(first + kPanel, n);
    for (int64_t finished = 0; finished < end; ++finished) {
      if (finished >= first) {
        const double pivot = std::sqrt(a[finished * n + finished]);
        if (!(pivot > 0)) return false;
        for (int64_t j = finished; j < n; ++j) a[finished * n + j] /= pivot;
      }
      for (int64_t row = std::max(first, finished + 1); row < end; ++row) subtract(finished, row);
    }
  }
  return true;
}

std::vector<double> DampedDiagonal(const Tensor& hessian, int64_t tokens) {
  const int64_t size = hessian.dim(1);
  const std::span<const float> values = hessian.values<float>();
  std::vector<double> diagonal(hessian.dim(0) * size);
  for (int64_t i = 0; i < std::ssize(diagonal); ++i) diagonal[i] = values[i * size + i % size];
  // Inputs that are always zero, as after a ReLU, say nothing of the scale.
  std::vector<double> live = diagonal;
  std::erase(live, 0.0);
  std::ranges::sort(live);
  const double floor = live.empty() ? 1 : kDamping * live[live.size() / 2];
  const double shrinkage =
      std::max(kLeastShrinkage, static_cast<double>(size) / static_cast<double>(tokens));
  for (double& entry : diagonal) entry += floor + shrinkage * entry;
  return diagonal;
}

}  // namespace

absl::StatusOr<ErrorFeedback> ErrorFeedback::Factor(const Tensor& hessian, int64_t tokens) {
  const std::span<const float> values = hessian.values<float>();
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    return InvalidArgument("its inputs are not finite");
  const int64_t size = hessian.dim(1);
  const std::vector<double> diagonal = DampedDiagonal(hessian, tokens);
  ErrorFeedback feedback;
  const double largest = std::ranges::max(diagonal);
  for (const double entry : diagonal)
    feedback.importance_.push_back(static_cast<float>(entry / largest));

  std::vector<double> factor(size * size);
  for (int64_t first = 0; first < std::ssize(diagonal); first += size) {
    Block& block = feedback.blocks_.emplace_back();
    std::vector<int64_t>& columns = block.columns;
    columns.resize(size);
    std::iota(columns.begin(), columns.end(), first);
    std::ranges::stable_sort(columns, {}, [&](int64_t column) { return diagonal[column]; });
    for (int64_t k = 0; k < size; ++k) {
      for (int64_t j = k; j < size; ++j)
        factor[k * size + j] = values[columns[k] * size + columns[j] - first];
      factor[k * size + k] = diagonal[columns[k]];
    }
    if (!Cholesky(factor, size)) return InvalidArgument("its Hessian is not positive definite");
    block.shares.resize(size * size);
    for (int64_t k = 0; k < size; ++k) {
      for (int64_t j = k + 1; j < size; ++j)
        block.shares[k * size + j] =
            static_cast<float>(factor[k * size + j] / factor[k * size + k]);
    }
  }
  return feedback;
}

Tensor ErrorFeedback::RoundToCodes(const Tensor& matrix, const Grid& grid) const {
  const QuantizedType& type = grid.type;
  const int64_t width = matrix.dim(1);
  const int64_t size = std::ssize(blocks_.front().columns);
  Tensor codes = Tensor::Zeros(type.CodesType(matrix.shape()));
  uint8_t* const out = codes.mutable_values<uint8_t>().data();
  std::vector<Lanes> errors(size);
  for (int64_t first = 0; first < matrix.dim(0); first += kLanes) {
    const int64_t rows = std::min(kLanes, matrix.dim(0) - first);
    const std::vector<float> weights = matrix.Rows(first, rows).ToFloats();
    std::vector<std::vector<BlockGrid>> grids(rows);
    for (int64_t row = 0; row < rows; ++row) grids[row] = grid.BlocksOf(first + row);
    for (const Block& block : blocks_) {
      for (int64_t k = size; k-- > 0;) {
        Lanes owed = {};
        for (int64_t j = k + 1; j < size; ++j) {
          const float share = block.shares[k * size + j];
          for (int64_t lane = 0; lane < kLanes; ++lane) owed[lane] += share * errors[j][lane];
        }
        const int64_t column = block.columns[k];
        const int64_t group = column / type.block_columns;
        for (int64_t row = 0; row < rows; ++row) {
          const float weight = weights[row * width + column];
          const int code = grids[row][group].CodeOf(weight + owed[row]);
          errors[k][row] = weight - grids[row][group].ValueOf(code);
          PutCode(out, (first + row) * width + column, type.element->bits, code);
        }
      }
    }
  }
  return codes;
}

}  // namespace npukit
