// Dense row-major tensors in host memory. Public API.
#ifndef NPUKIT_SDK_TENSOR_TENSOR_H_
#define NPUKIT_SDK_TENSOR_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "sdk/tensor/dtype.h"

namespace npukit {

using Shape = std::vector<int64_t>;

inline constexpr int kMaxRank = 8;
inline constexpr int64_t kMaxElements = int64_t{1} << 44;

int64_t NumElements(std::span<const int64_t> shape);

// "[2,3]".
std::string ToString(const Shape& shape);

// Checks a shape from outside against the limits above, so that its sizes cannot overflow.
absl::Status ValidateShape(const Shape& shape);

struct TensorType {
  DType dtype = DType::kF32;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
  int64_t elements() const { return NumElements(shape); }
  int64_t bytes() const { return elements() * SizeOf(dtype); }

  // A negative axis counts from the end.
  int64_t dim(int64_t axis) const { return shape[axis < 0 ? axis + rank() : axis]; }

  bool operator==(const TensorType& other) const = default;
};

// "f32[2,3]".
std::string ToString(const TensorType& type);

// Copies share their elements. Write only to a tensor that came from Zeros or Uninitialized.
class Tensor {
 public:
  // Holds no elements: f32[0].
  Tensor() : type_{DType::kF32, {0}} {}

  static Tensor Zeros(TensorType type);
  static Tensor Uninitialized(TensorType type);
  static Tensor FromFloats(Shape shape, std::span<const float> values);
  static Tensor FromInts(Shape shape, std::span<const int32_t> values);

  // Borrows `data`, which is aligned for its type and lives as long as `owner` does.
  static Tensor View(TensorType type, const void* data, const std::shared_ptr<const void>& owner);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t rank() const { return type_.rank(); }
  int64_t dim(int64_t axis) const { return type_.dim(axis); }
  int64_t elements() const { return type_.elements(); }

  std::span<const std::byte> bytes() const { return values<std::byte>(); }
  std::span<std::byte> mutable_bytes() { return mutable_values<std::byte>(); }

  template <typename T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(data_.get()), type_.bytes() / sizeof(T)};
  }

  template <typename T>
  std::span<T> mutable_values() {
    return {reinterpret_cast<T*>(data_.get()), type_.bytes() / sizeof(T)};
  }

  // Shares the elements if they already have this type.
  Tensor As(DType dtype) const;
  std::vector<float> ToFloats() const;
  std::vector<int32_t> ToInts() const;

  // These share the elements. Rows and Row index the first axis, and Row drops it.
  Tensor Reshaped(Shape shape) const;
  Tensor Rows(int64_t start, int64_t count) const;
  Tensor Row(int64_t index) const;

 private:
  Tensor(TensorType type, std::shared_ptr<std::byte> data)
      : type_(std::move(type)), data_(std::move(data)) {}

  TensorType type_;
  std::shared_ptr<std::byte> data_;
};

using TensorMap = std::map<std::string, Tensor, std::less<>>;

}  // namespace npukit

#endif  // NPUKIT_SDK_TENSOR_TENSOR_H_
