// Matrix products. A convolution is one, of the image's patches by its filters.
#include <algorithm>

#include "sdk/ir/ops/family.h"
#include "sdk/quant/quantized_type.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

constexpr OperandDefinition kResidual{.name = "residual", .optional = true};

// `shape` with `columns` for its last axis, once a product's bias and residual are checked.
absl::StatusOr<Shape> Projected(OperandTypes in, Shape shape, int64_t columns) {
  shape.back() = columns;
  if (!AbsentOr(in[2], {columns})) return InvalidArgument("bias must be [N]");
  if (!AbsentOr(in[3], shape)) return InvalidArgument("residual must have the result's shape");
  return shape;
}

absl::StatusOr<Shape> Linear(const Node& node, OperandTypes in) {
  if (in[0]->rank() == 0 || in[1]->rank() != 2 || in[1]->dim(1) != in[0]->dim(-1)) {
    return InvalidArgument("x must be [...,K] and weight [N,K]");
  }
  return Projected(in, in[0]->shape, in[1]->dim(0));
}

// Checks the last two axes of the codes, the scales and the zero points, which have `rank` axes.
absl::Status CheckCodes(const Node& node, OperandTypes in, int64_t rank) {
  const int64_t bits = node.Int("bits");
  if (bits != 4 && bits != 8) return InvalidArgument("bits is ", bits, "; it must be 4 or 8");
  const ElementFormat* element = FindElementFormat(node.String("element"), bits);
  if (element == nullptr)
    return InvalidArgument("element ", node.String("element"), " does not have ", bits, " bits");
  const TensorType& codes = *in[1];
  const TensorType& scales = *in[4];
  const int64_t block_rows = node.Int("block_rows");
  if (in[0]->rank() == 0 || codes.rank() != rank || codes.dim(-1) * 8 != in[0]->dim(-1) * bits) {
    return InvalidArgument("x must be [...,K] and codes [N,K*bits/8]");
  }
  if (element->floating ? in[5] != nullptr : block_rows != 1 || IsFloat8(scales.dtype)) {
    return InvalidArgument(
        "only integer codes take zero_points, and only float codes block_rows or 8-bit scales");
  }
  if (block_rows == 0 || scales.rank() != rank ||
      scales.dim(-2) != (codes.dim(-2) + block_rows - 1) / block_rows ||
      codes.dim(-1) % scales.dim(-1) != 0 || !AbsentOr(in[5], scales.shape)) {
    return InvalidArgument(
        "scales and zero_points must be [N/block_rows,G], with groups of whole bytes");
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> QuantizedLinear(const Node& node, OperandTypes in) {
  NPUKIT_RETURN_IF_ERROR(CheckCodes(node, in, 2));
  return Projected(in, in[0]->shape, in[1]->dim(0));
}

template <bool kQuantized>
bool HasExperts(const Node& node, OperandTypes in) {
  return (node.Int("bits") != 0) == kQuantized;
}

absl::StatusOr<Shape> ExpertLinear(const Node& node, OperandTypes in) {
  const TensorType& x = *in[0];
  const TensorType& weight = *in[1];
  const TensorType& experts = *in[2];
  if (experts.rank() != 2 || x.rank() < 2 || x.rank() > 3 || x.dim(0) != experts.dim(0) ||
      (x.rank() == 3 && x.dim(1) != experts.dim(1)) || !AbsentOr(in[3], {x.dim(0)}) ||
      experts.elements() > INT32_MAX) {
    return InvalidArgument(
        "with experts [T,J] of under 2^31, x must be [T,K] or [T,J,K], and live [T]");
  }
  if (node.Int("bits") == 0) {
    if (!IsFloat(weight.dtype) || IsFloat8(weight.dtype) || weight.rank() != 3 ||
        weight.dim(2) != x.dim(-1) || in[4] != nullptr || in[5] != nullptr) {
      return InvalidArgument("with 0 bits, weight must be floats [E,N,K], and has no scales");
    }
  } else if (weight.dtype != DType::kU8 || in[4] == nullptr) {
    return InvalidArgument("with bits, weight must be u8 codes, and needs scales");
  } else {
    NPUKIT_RETURN_IF_ERROR(WithContext(CheckCodes(node, in, 3), "for each expert"));
    if (in[4]->dim(0) != weight.dim(0)) return InvalidArgument("each expert needs its scales");
  }
  return Shape{experts.dim(0), experts.dim(1), weight.dim(1)};
}

AttributeDefinition ElementAttribute() {
  AttributeDefinition attribute{"element", std::string(kIntegerElement), {}, 2};
  for (const ElementFormat& format : ElementFormats()) {
    if (std::ranges::count(attribute.choices, format.name) == 0)
      attribute.choices.push_back(format.name);
  }
  return attribute;
}

template <int kBits, bool kFloating>
bool HasCodes(const Node& node, OperandTypes in) {
  return node.Int("bits") == kBits && (node.String("element") != kIntegerElement) == kFloating;
}

absl::StatusOr<Shape> Matmul(const Node& node, OperandTypes in) {
  const TensorType& a = *in[0];
  const TensorType& b = *in[1];
  const bool transposed = node.Int("transpose_b") != 0;
  if (a.rank() < 2 || a.rank() != b.rank() ||
      !std::equal(a.shape.begin(), a.shape.end() - 2, b.shape.begin()) ||
      a.dim(-1) != b.dim(transposed ? -1 : -2)) {
    return InvalidArgument("a must be [...,M,K] and b ", transposed ? "[...,N,K]" : "[...,K,N]");
  }
  Shape shape = a.shape;
  shape.back() = b.dim(transposed ? -2 : -1);
  return shape;
}

absl::StatusOr<Shape> Conv(const Node& node, OperandTypes in) {
  const TensorType& x = *in[0];
  const TensorType& weight = *in[1];
  const int64_t groups = node.Int("groups");
  if (x.rank() != 4 || weight.rank() != 4 || groups == 0 || x.dim(3) % groups != 0 ||
      weight.dim(0) % groups != 0 || weight.dim(3) != x.dim(3) / groups) {
    return InvalidArgument("x must be [B,H,W,C] and weight [N,KH,KW,C/G], with N a multiple of G=",
                           groups);
  }
  NPUKIT_RETURN_IF_ERROR(CheckList(node, "dilation", 2, 1));
  NPUKIT_ASSIGN_OR_RETURN(Shape shape, Slide(node, x, {weight.dim(1), weight.dim(2)}));
  return Projected(in, std::move(shape), weight.dim(0));
}

}  // namespace

template <>
OpDefinition Define<Op::kLinear>() {
  return {"linear", kRounded, Linear, {kX, {"weight"}, kBias, kResidual}, {ActivationAttribute()}};
}

template <>
OpDefinition Define<Op::kQuantizedLinear>() {
  return {"quantized_linear",
          kRounded,
          QuantizedLinear,
          {kX,
           {"codes", kBytes},
           kBias,
           kResidual,
           {"scales", kScale},
           {.name = "zero_points", .kind = kBytes, .optional = true}},
          {ActivationAttribute(),
           {"bits", 4},
           ElementAttribute(),
           {.name = "block_rows", .default_value = 1, .op_set = 2}},
          {{"w4a16", 1, HasCodes<4, false>},
           {"w8a16", 1, HasCodes<8, false>},
           {"fp4_weights", 2, HasCodes<4, true>},
           {"fp8_weights", 2, HasCodes<8, true>}}};
}

template <>
OpDefinition Define<Op::kMatmul>() {
  return {"matmul", kRounded, Matmul, {{"a"}, {"b"}}, {{"transpose_b", 0}}};
}

template <>
OpDefinition Define<Op::kConv>() {
  return {"conv",
          kRounded,
          Conv,
          {kX, {"weight"}, kBias, kResidual},
          {ActivationAttribute(),
           {"dilation", Shape{1, 1}},
           {"groups", 1},
           {"padding", Shape{0, 0, 0, 0}},
           {"stride", Shape{1, 1}}},
          {kConvolution}};
}

template <>
OpDefinition Define<Op::kExpertLinear>() {
  return {
      "expert_linear",
      kRounded,
      ExpertLinear,
      {kX,
       {"weight", kAny},
       {"experts", kIndex},
       {.name = "live", .kind = kIndex, .optional = true},
       {.name = "scales", .kind = kScale, .optional = true},
       {.name = "zero_points", .kind = kBytes, .optional = true}},
      {{"bits", 0}, ElementAttribute(), {.name = "block_rows", .default_value = 1, .op_set = 2}},
      {{"experts", 2, HasExperts<false>}, {"quantized_experts", 2, HasExperts<true>}}};
}

}  // namespace npukit
