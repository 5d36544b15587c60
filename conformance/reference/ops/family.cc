#include "conformance/reference/ops/family.h"

#include <cmath>
#include <numbers>

#include "ATen/ops/constant_pad_nd.h"

namespace npukit::reference {

at::ScalarType ScalarTypeOf(DType dtype) {
  switch (dtype) {
    case DType::kBF16:
      return at::kBFloat16;
    case DType::kF16:
      return at::kHalf;
    case DType::kI32:
      return at::kInt;
    case DType::kU8:
      return at::kByte;
    case DType::kF8E4M3:
      return at::kFloat8_e4m3fn;
    case DType::kF8E5M2:
      return at::kFloat8_e5m2;
    case DType::kF8E8M0:
      return at::kFloat8_e8m0fnu;
    default:
      return at::kFloat;
  }
}

at::Tensor Rounded(const at::Tensor& x, DType dtype) {
  const at::ScalarType type = ScalarTypeOf(dtype);
  if (!IsFloat8(dtype) || x.scalar_type() == type) return x.to(type);
  // libtorch does not saturate.
  const double largest = dtype == DType::kF8E4M3 ? 448 : 57344;
  return Wide(x).clamp(-largest, largest).to(type);
}

at::Tensor Activate(const Node& node, const at::Tensor& x) {
  switch (*ActivationNamed(node.String("activation"))) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      return x.relu();
    case Activation::kGelu:
      return x.mul(x.div(std::numbers::sqrt2).erf().add(1)).div(2);
    case Activation::kGeluTanh: {
      const at::Tensor inner = x.add(x.pow(3).mul(0.044715)).mul(std::sqrt(2 / std::numbers::pi));
      return x.mul(inner.tanh().add(1)).div(2);
    }
    case Activation::kQuickGelu:
      return x.mul(x.mul(1.702).sigmoid());
    case Activation::kSilu:
      return x.mul(x.sigmoid());
    case Activation::kTanh:
      return x.tanh();
    case Activation::kSigmoid:
      return x.sigmoid();
  }
  return x;
}

at::Tensor Bordered(const Node& node, const at::Tensor& x, double value) {
  const std::vector<int64_t>& sides = node.Ints("padding");
  return at::constant_pad_nd(Wide(x), {0, 0, sides[2], sides[3], sides[0], sides[1]}, value);
}

}  // namespace npukit::reference
