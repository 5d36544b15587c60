#include "sdk/tensor/tensor.h"

#include <algorithm>
#include <new>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr std::align_val_t kAlignment{64};

Tensor CopyOf(TensorType type, std::span<const std::byte> bytes) {
  CHECK_EQ(type.bytes(), std::ssize(bytes));
  Tensor tensor = Tensor::Uninitialized(std::move(type));
  std::ranges::copy(bytes, tensor.mutable_bytes().begin());
  return tensor;
}

}  // namespace

int64_t NumElements(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

std::string ToString(const Shape& shape) {
  return absl::StrCat("[", absl::StrJoin(shape, ","), "]");
}

std::string ToString(const TensorType& type) {
  return absl::StrCat(NameOf(type.dtype), ToString(type.shape));
}

absl::Status ValidateShape(const Shape& shape) {
  if (std::ssize(shape) > kMaxRank) {
    return InvalidArgument("rank ", shape.size(), " is past the limit of ", kMaxRank);
  }
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) return InvalidArgument("shape ", ToString(shape), " has a negative size");
    if (size > kMaxElements / count) {
      return InvalidArgument("shape ", ToString(shape), " is past the limit of 2^44 elements");
    }
    count *= std::max<int64_t>(size, 1);
  }
  return absl::OkStatus();
}

Tensor Tensor::Uninitialized(TensorType type) {
  std::shared_ptr<std::byte> data(static_cast<std::byte*>(operator new(type.bytes(), kAlignment)),
                                  [](std::byte* memory) { operator delete(memory, kAlignment); });
  return {std::move(type), std::move(data)};
}

Tensor Tensor::Zeros(TensorType type) {
  Tensor tensor = Uninitialized(std::move(type));
  std::ranges::fill(tensor.mutable_bytes(), std::byte{0});
  return tensor;
}

Tensor Tensor::FromFloats(Shape shape, std::span<const float> values) {
  return CopyOf({DType::kF32, std::move(shape)}, std::as_bytes(values));
}

Tensor Tensor::FromInts(Shape shape, std::span<const int32_t> values) {
  return CopyOf({DType::kI32, std::move(shape)}, std::as_bytes(values));
}

Tensor Tensor::View(TensorType type, const void* data, const std::shared_ptr<const void>& owner) {
  return {std::move(type), {owner, static_cast<std::byte*>(const_cast<void*>(data))}};
}

Tensor Tensor::As(DType dtype) const {
  if (dtype == type_.dtype) return *this;
  Tensor result = Uninitialized({dtype, shape()});
  ConvertElements(type_.dtype, data_.get(), dtype, result.data_.get(), elements());
  return result;
}

std::vector<float> Tensor::ToFloats() const {
  std::vector<float> result(elements());
  ConvertElements(dtype(), data_.get(), DType::kF32, result.data(), elements());
  return result;
}

std::vector<int32_t> Tensor::ToInts() const {
  std::vector<int32_t> result(elements());
  ConvertElements(dtype(), data_.get(), DType::kI32, result.data(), elements());
  return result;
}

Tensor Tensor::Reshaped(Shape shape) const {
  CHECK_EQ(NumElements(shape), elements());
  return {{dtype(), std::move(shape)}, data_};
}

Tensor Tensor::Rows(int64_t start, int64_t count) const {
  CHECK(rank() > 0 && start >= 0 && count >= 0 && start + count <= dim(0));
  const int64_t row_bytes = NumElements(std::span(shape()).subspan(1)) * SizeOf(dtype());
  TensorType type = type_;
  type.shape[0] = count;
  return {std::move(type), {data_, data_.get() + start * row_bytes}};
}

Tensor Tensor::Row(int64_t index) const {
  return Rows(index, 1).Reshaped(Shape(shape().begin() + 1, shape().end()));
}

}  // namespace npukit
