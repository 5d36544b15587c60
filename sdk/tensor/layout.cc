#include "sdk/tensor/layout.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace npukit {
namespace {

// Copies `size` entries along `axis`. The tensors agree on every other axis.
void CopyAlong(int64_t axis, const Tensor& from, int64_t from_start, Tensor& to, int64_t to_start,
               int64_t size) {
  const std::span shape(from.shape());
  const int64_t entry = NumElements(shape.subspan(axis + 1)) * SizeOf(from.dtype());
  const int64_t outer = NumElements(shape.first(axis));
  const std::byte* source = from.bytes().data();
  std::byte* target = to.mutable_bytes().data();
  for (int64_t i = 0; i < outer; ++i) {
    std::copy_n(source + (i * from.dim(axis) + from_start) * entry, size * entry,
                target + (i * to.dim(axis) + to_start) * entry);
  }
}

TensorType Resized(TensorType type, int64_t axis, int64_t size) {
  type.shape[axis] = size;
  return type;
}

// Fills `target` in order from elements that lie `strides` bytes apart.
template <size_t kSize>
void Collect(std::span<const int64_t> shape, const int64_t* strides, const std::byte* source,
             std::byte* target) {
  if (shape.size() > 2) {
    const int64_t entry = NumElements(shape.subspan(1)) * kSize;
    for (int64_t i = 0; i < shape[0]; ++i) {
      Collect<kSize>(shape.subspan(1), strides + 1, source + i * strides[0], target + i * entry);
    }
    return;
  }
  // Narrow bands keep the cache lines of a strided source in use.
  constexpr int64_t kBand = 16;
  const int64_t rows = shape[0];
  const int64_t columns = shape[1];
  for (int64_t band = 0; band < rows; band += kBand) {
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t row = band; row < std::min(rows, band + kBand); ++row) {
        std::memcpy(target + (row * columns + column) * kSize,
                    source + row * strides[0] + column * strides[1], kSize);
      }
    }
  }
}

}  // namespace

Tensor Transpose(const Tensor& x, std::span<const int64_t> perm) {
  if (x.rank() < 2) return x;
  const int64_t size = SizeOf(x.dtype());
  Shape shape;
  std::vector<int64_t> strides;
  for (const int64_t axis : perm) {
    shape.push_back(x.dim(axis));
    strides.push_back(NumElements(std::span(x.shape()).subspan(axis + 1)) * size);
  }
  Tensor result = Tensor::Uninitialized({x.dtype(), shape});
  const auto collect = size == 1   ? Collect<1>
                       : size == 2 ? Collect<2>
                       : size == 4 ? Collect<4>
                                   : Collect<8>;
  collect(shape, strides.data(), x.bytes().data(), result.mutable_bytes().data());
  return result;
}

Tensor Slice(const Tensor& x, int64_t axis, int64_t start, int64_t size) {
  if (axis == 0) return x.Rows(start, size);
  Tensor result = Tensor::Uninitialized(Resized(x.type(), axis, size));
  CopyAlong(axis, x, start, result, 0, size);
  return result;
}

Tensor Concat(std::span<const Tensor> parts, int64_t axis) {
  int64_t total = 0;
  for (const Tensor& part : parts) total += part.dim(axis);
  Tensor result = Tensor::Uninitialized(Resized(parts[0].type(), axis, total));
  int64_t start = 0;
  for (const Tensor& part : parts) {
    CopyAlong(axis, part, 0, result, start, part.dim(axis));
    start += part.dim(axis);
  }
  return result;
}

Tensor Pad(const Tensor& x, int64_t axis, int64_t before, int64_t after) {
  if (before == 0 && after == 0) return x;
  Tensor result = Tensor::Zeros(Resized(x.type(), axis, before + x.dim(axis) + after));
  CopyAlong(axis, x, 0, result, before, x.dim(axis));
  return result;
}

Tensor Stack(std::span<const Tensor> parts) {
  Shape shape = parts[0].shape();
  shape.insert(shape.begin(), std::ssize(parts));
  return Concat(parts, 0).Reshaped(shape);
}

}  // namespace npukit
