#include "sdk/compiler/quantized_weight.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/quant/error_feedback.h"
#include "sdk/quant/grid.h"
#include "sdk/quant/round_to_nearest.h"
#include "sdk/quant/scale_search.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

Grid ChooseGrid(const Tensor& matrix, const QuantizedType& type, QuantizationMethod method,
                std::span<const float> importance = {}) {
  return method == QuantizationMethod::kSearch ? SearchGrid(matrix, type, importance)
                                               : AbsmaxGrid(matrix, type);
}

// One matrix, or each of a stack.
std::vector<Tensor> MatricesOf(const Tensor& floats) {
  if (floats.rank() == 2) return {floats};
  std::vector<Tensor> matrices(floats.dim(0));
  for (int64_t i = 0; i < floats.dim(0); ++i) matrices[i] = floats.Row(i);
  return matrices;
}

Tensor Join(const std::vector<Tensor>& parts, const Shape& shape) {
  return (parts.size() == 1 ? parts.front() : Concat(parts, 0)).Reshaped(shape);
}

using Grids = std::shared_ptr<const std::vector<Grid>>;

// The weights that store `floats`. `grids` and `codes` give those of each of its matrices.
QuantizedWeight Assemble(const Weight& floats, const QuantizedType& type,
                         const std::function<absl::StatusOr<Grids>()>& grids,
                         const std::function<absl::StatusOr<std::vector<Tensor>>()>& codes) {
  const auto shaped = [&](TensorType one) {
    if (floats.type.rank() == 3) one.shape.insert(one.shape.begin(), floats.type.dim(0));
    return Weight{.type = std::move(one), .role = floats.role};
  };
  const auto of_grids = [&](const TensorType& one, Tensor (*part)(const Grid&)) {
    Weight weight = shaped(one);
    if (!floats.load) return weight;
    weight.load = [grids, part, shape = weight.type.shape]() -> absl::StatusOr<Tensor> {
      NPUKIT_ASSIGN_OR_RETURN(const Grids all, grids());
      std::vector<Tensor> parts;
      for (const Grid& grid : *all) parts.push_back(part(grid));
      return Join(parts, shape);
    };
    return weight;
  };
  const Shape matrix = {floats.type.dim(-2), floats.type.dim(-1)};
  const TensorType scales = type.ScalesType(matrix);
  QuantizedWeight result{type, shaped(type.CodesType(matrix)),
                         of_grids(scales, [](const Grid& grid) { return grid.scales; })};
  if (floats.load) {
    result.codes.load = [codes, shape = result.codes.type.shape]() -> absl::StatusOr<Tensor> {
      NPUKIT_ASSIGN_OR_RETURN(const std::vector<Tensor> parts, codes());
      return Join(parts, shape);
    };
  }
  if (type.has_zero_points) {
    result.zero_points =
        of_grids({DType::kU8, scales.shape}, [](const Grid& grid) { return grid.zero_points; });
  }
  if (HasTensorScale(type)) {
    result.tensor_scale = of_grids({DType::kF32, {1}}, [](const Grid& grid) {
      return Tensor::FromFloats({1}, std::span(&grid.tensor_scale, 1));
    });
  }
  return result;
}

// The grids are small beside the codes and slow to search for, and up to three weights need them.
class GridCache {
 public:
  GridCache(Weight floats, const QuantizedType& type, QuantizationMethod method)
      : floats_(std::move(floats)), type_(type), method_(method) {}

  absl::StatusOr<Grids> Get() {
    const std::scoped_lock lock(mutex_);
    if (grids_ != nullptr) return grids_;
    NPUKIT_ASSIGN_OR_RETURN(const Tensor floats, floats_.load());
    auto grids = std::make_shared<std::vector<Grid>>();
    for (const Tensor& matrix : MatricesOf(floats))
      grids->push_back(ChooseGrid(matrix, type_, method_));
    return grids_ = std::move(grids);
  }

  absl::StatusOr<std::vector<Tensor>> Codes() {
    NPUKIT_ASSIGN_OR_RETURN(const Grids grids, Get());
    NPUKIT_ASSIGN_OR_RETURN(const Tensor floats, floats_.load());
    std::vector<Tensor> codes;
    for (const Tensor& matrix : MatricesOf(floats))
      codes.push_back(RoundToCodes(matrix, (*grids)[codes.size()]));
    return codes;
  }

 private:
  Weight floats_;
  QuantizedType type_;
  QuantizationMethod method_;
  std::mutex mutex_;
  Grids grids_;
};

// Entries `(first + i * step) / divisor`, for each i below `count`, of the last axis but one.
Weight TakeRows(const Weight& weight, const RowRange& rows, int64_t divisor) {
  const int64_t axis = weight.type.rank() - 2;
  TensorType type = weight.type;
  type.shape[axis] = rows.count;
  return weight.Derive(type, [=](const Tensor& x) {
    std::vector<int64_t> indices(rows.count);
    for (int64_t i = 0; i < rows.count; ++i) indices[i] = (rows.first + i * rows.step) / divisor;
    return Take(x, axis, indices);
  });
}

}  // namespace

QuantizedWeight Quantize(const Weight& floats, const QuantizedType& type,
                         QuantizationMethod method) {
  const auto cache = std::make_shared<GridCache>(floats, type, method);
  return Assemble(
      floats, type, [cache] { return cache->Get(); }, [cache] { return cache->Codes(); });
}

absl::StatusOr<QuantizedWeight> Quantize(const Weight& floats, const QuantizedType& type,
                                         QuantizationMethod method, const ErrorFeedback& feedback) {
  NPUKIT_ASSIGN_OR_RETURN(const Tensor values, floats.load());
  auto grids = std::make_shared<std::vector<Grid>>();
  std::vector<Tensor> codes;
  for (const Tensor& matrix : MatricesOf(values)) {
    grids->push_back(ChooseGrid(matrix, type, method, feedback.importance()));
    codes.push_back(feedback.RoundToCodes(matrix, grids->back()));
  }
  return Assemble(floats, type, [grids] { return Grids(grids); }, [codes] { return codes; });
}

Weight Dequantize(const QuantizedWeight& matrix) {
  const TensorType& codes = matrix.codes.type;
  Weight floats{.type = {DType::kF32, {codes.dim(0), codes.dim(1) * 8 / matrix.type.element->bits}},
                .role = matrix.codes.role};
  if (!matrix.codes.load) return floats;
  floats.load = [matrix]() -> absl::StatusOr<Tensor> {
    Grid grid{.type = matrix.type};
    NPUKIT_ASSIGN_OR_RETURN(grid.scales, matrix.scales.Materialize());
    if (matrix.zero_points.has_value()) {
      NPUKIT_ASSIGN_OR_RETURN(grid.zero_points, matrix.zero_points->Materialize());
    }
    if (matrix.tensor_scale.has_value()) {
      NPUKIT_ASSIGN_OR_RETURN(const Tensor scale, matrix.tensor_scale->Materialize());
      grid.tensor_scale = scale.values<float>()[0];
    }
    NPUKIT_ASSIGN_OR_RETURN(const Tensor packed, matrix.codes.Materialize());
    Tensor values = Dequantize(packed, grid);
    if (!matrix.column_order.has_value()) return values;
    NPUKIT_ASSIGN_OR_RETURN(const Tensor order, matrix.column_order->Materialize());
    std::vector<int64_t> places(order.elements());
    for (int64_t k = 0; k < order.elements(); ++k) places[order.values<int32_t>()[k]] = k;
    return Take(values, 1, places);
  };
  return floats;
}

QuantizedWeight SelectRows(QuantizedWeight weight, const RowRange& rows) {
  if (rows.count == weight.codes.type.dim(-2)) return weight;
  const int64_t old_height = weight.type.block_rows;
  const int64_t height = rows.step == 1 ? std::gcd(old_height, rows.first) : 1;
  const RowRange bands{rows.first, (rows.count + height - 1) / height, rows.step * height};
  weight.type.block_rows = height;
  weight.codes = TakeRows(weight.codes, rows, 1);
  weight.scales = TakeRows(weight.scales, bands, old_height);
  if (weight.zero_points.has_value())
    weight.zero_points = TakeRows(*weight.zero_points, bands, old_height);
  return weight;
}

Weight StackWeights(std::vector<Weight> parts) {
  Weight stack{.type = parts.front().type, .role = parts.front().role};
  stack.type.shape.insert(stack.type.shape.begin(), std::ssize(parts));
  if (!parts.front().load) return stack;
  stack.load = [parts = std::make_shared<std::vector<Weight>>(std::move(parts)),
                type = stack.type]() -> absl::StatusOr<Tensor> {
    Tensor all = Tensor::Uninitialized(type);
    for (int64_t i = 0; i < type.dim(0); ++i) {
      NPUKIT_ASSIGN_OR_RETURN(const Tensor part, (*parts)[i].Materialize());
      std::ranges::copy(part.bytes(), all.Row(i).mutable_bytes().begin());
    }
    return all;
  };
  return stack;
}

QuantizedWeight StackMatrices(std::span<const QuantizedWeight> matrices) {
  const auto stack = [&](const auto& part_of) {
    std::vector<Weight> parts;
    parts.reserve(matrices.size());
    for (const QuantizedWeight& matrix : matrices) parts.push_back(part_of(matrix));
    return StackWeights(std::move(parts));
  };
  const QuantizedWeight& first = matrices.front();
  QuantizedWeight all{first.type, stack([](const QuantizedWeight& one) { return one.codes; }),
                      stack([](const QuantizedWeight& one) { return one.scales; })};
  if (first.zero_points.has_value())
    all.zero_points = stack([](const QuantizedWeight& one) { return *one.zero_points; });
  if (first.tensor_scale.has_value())
    all.tensor_scale = stack([](const QuantizedWeight& one) { return *one.tensor_scale; });
  if (std::ranges::any_of(matrices, [](const auto& one) { return one.column_order.has_value(); })) {
    std::vector<int32_t> in_order(first.codes.type.dim(1) * 8 / first.type.element->bits);
    std::iota(in_order.begin(), in_order.end(), 0);
    const Weight plain = Weight::Of(Tensor::FromInts({std::ssize(in_order)}, in_order));
    all.column_order =
        stack([&](const QuantizedWeight& one) { return one.column_order.value_or(plain); });
  }
  return all;
}

Tensor Take(const Tensor& x, int64_t axis, std::span<const int64_t> indices) {
  TensorType type = x.type();
  type.shape[axis] = std::ssize(indices);
  Tensor result = Tensor::Uninitialized(type);
  const int64_t outer = NumElements(std::span(x.shape()).first(axis));
  const int64_t entry = x.type().bytes() / outer / x.dim(axis);
  const std::byte* source = x.bytes().data();
  std::byte* target = result.mutable_bytes().data();
  for (int64_t i = 0; i < outer; ++i, source += x.dim(axis) * entry) {
    for (const int64_t index : indices) target = std::copy_n(source + index * entry, entry, target);
  }
  return result;
}

}  // namespace npukit
