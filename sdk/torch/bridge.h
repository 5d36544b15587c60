// Converts between at::Tensor and npukit's tensors, so that a libtorch program can call a compiled
// package. Header-only: no library of the SDK links libtorch. Public API.
//
//   auto program = Program::Load(*Package::Open("out"), SimulatorPlugin());
//   auto outputs = RunAten(*program, {{"pixel_values", torch::randn({1, 3, 224, 224})}});
//   at::Tensor logits = outputs->at("logits");
#ifndef NPUKIT_SDK_TORCH_BRIDGE_H_
#define NPUKIT_SDK_TORCH_BRIDGE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "ATen/core/Tensor.h"
#include "ATen/ops/empty.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "sdk/runtime/program.h"
#include "sdk/tensor/dtype.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

using AtenMap = std::map<std::string, at::Tensor>;

namespace bridge_internal {

struct TypePair {
  DType ours;
  at::ScalarType theirs;
};

inline constexpr std::array<TypePair, 13> kTypes = {{{DType::kF32, at::kFloat},
                                                     {DType::kBF16, at::kBFloat16},
                                                     {DType::kF16, at::kHalf},
                                                     {DType::kF64, at::kDouble},
                                                     {DType::kI64, at::kLong},
                                                     {DType::kI32, at::kInt},
                                                     {DType::kI16, at::kShort},
                                                     {DType::kI8, at::kChar},
                                                     {DType::kU8, at::kByte},
                                                     {DType::kBool, at::kBool},
                                                     {DType::kF8E4M3, at::kFloat8_e4m3fn},
                                                     {DType::kF8E5M2, at::kFloat8_e5m2},
                                                     {DType::kF8E8M0, at::kFloat8_e8m0fnu}}};

}  // namespace bridge_internal

// Shares the memory of a contiguous tensor on the CPU, and keeps it alive. Copies any other.
inline absl::StatusOr<Tensor> FromAten(const at::Tensor& tensor) {
  using bridge_internal::kTypes;
  if (!tensor.defined() || tensor.is_meta() || tensor.is_nested() ||
      tensor.layout() != at::kStrided)
    return absl::InvalidArgumentError("the tensor is undefined, sparse, nested or without data");
  const auto* type =
      std::ranges::find(kTypes, tensor.scalar_type(), &bridge_internal::TypePair::theirs);
  if (type == kTypes.end()) {
    return absl::InvalidArgumentError(absl::StrCat("the tensor is of type ",
                                                   c10::toString(tensor.scalar_type()),
                                                   "; convert it to float or to long"));
  }
  Shape shape = tensor.sizes().vec();
  if (absl::Status valid = ValidateShape(shape); !valid.ok()) return valid;
  const at::Tensor dense = tensor.detach().cpu().resolve_neg().contiguous();
  // The storage itself, since the caller's tensor may be given another.
  return Tensor::View({type->ours, std::move(shape)}, dense.const_data_ptr(),
                      std::make_shared<at::Storage>(dense.storage()));
}

// A copy, since PyTorch may write to it and `tensor` may be a mapped file.
inline at::Tensor ToAten(const Tensor& tensor) {
  const auto* type =
      std::ranges::find(bridge_internal::kTypes, tensor.dtype(), &bridge_internal::TypePair::ours);
  at::Tensor copy = at::empty(tensor.shape(), at::TensorOptions(type->theirs));
  std::ranges::copy(tensor.bytes(), static_cast<std::byte*>(copy.mutable_data_ptr()));
  return copy;
}

inline absl::StatusOr<TensorMap> FromAtenMap(const AtenMap& tensors) {
  TensorMap converted;
  for (const auto& [name, tensor] : tensors) {
    absl::StatusOr<Tensor> ours = FromAten(tensor);
    if (!ours.ok())
      return absl::InvalidArgumentError(absl::StrCat("`", name, "`: ", ours.status().message()));
    converted[name] = *std::move(ours);
  }
  return converted;
}

inline AtenMap ToAtenMap(const TensorMap& tensors) {
  AtenMap converted;
  for (const auto& [name, tensor] : tensors) converted[name] = ToAten(tensor);
  return converted;
}

// Program::Run. For a Model, convert around its Forward in the same way.
inline absl::StatusOr<AtenMap> RunAten(const Program& program, const AtenMap& inputs) {
  absl::StatusOr<TensorMap> tensors = FromAtenMap(inputs);
  if (tensors.ok()) tensors = program.Run(*tensors);
  if (!tensors.ok()) return tensors.status();
  return ToAtenMap(*tensors);
}

}  // namespace npukit

#endif  // NPUKIT_SDK_TORCH_BRIDGE_H_
