// What the definitions of several families of ops share.
#ifndef NPUKIT_SDK_IR_OPS_FAMILY_H_
#define NPUKIT_SDK_IR_OPS_FAMILY_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::op_family {

using enum OpDefinition::Result;
using enum OperandDefinition::Kind;

inline constexpr OperandDefinition kX{"x"};
inline constexpr OperandDefinition kBias{.name = "bias", .optional = true};

inline constexpr Feature kConvolution{"convolution"};

AttributeDefinition ActivationAttribute();

// The shape rule of an op whose operands and result have one shape.
absl::StatusOr<Shape> SameShape(const Node& node, OperandTypes in);

// The shape rule of an op that broadcasts all its operands, as NumPy does.
absl::StatusOr<Shape> Broadcast(const Node& node, OperandTypes in);

// The node's attribute `axis`, if `type` has that axis.
absl::StatusOr<int64_t> Axis(const Node& node, const TensorType& type);

bool AbsentOr(const TensorType* type, const Shape& shape);

// Checks that the attribute `key` has `count` numbers, none below `least`.
absl::Status CheckList(const Node& node, std::string_view key, size_t count, int64_t least);

// The shape of the image `x` with one pixel for each place of the node's window.
absl::StatusOr<Shape> Slide(const Node& node, const TensorType& x, const Shape& taps);

}  // namespace npukit::op_family

#endif  // NPUKIT_SDK_IR_OPS_FAMILY_H_
