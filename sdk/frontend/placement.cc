#include "sdk/frontend/placement.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "absl/strings/str_join.h"
#include "sdk/base/status.h"
#include "sdk/frontend/tensor_meta.h"
#include "sdk/frontend/term.h"

namespace npukit::frontend {
namespace {

// Up to this many repeats of integers are joined, which leaves them usable as indices.
constexpr int64_t kMaxJoinedRepeats = 64;

}  // namespace

Order WithFirst(Order order, int64_t axis) {
  std::erase(order, axis);
  order.insert(order.begin(), axis);
  return order;
}

Order WithLast(Order order, int64_t axis) {
  std::erase(order, axis);
  order.push_back(axis);
  return order;
}

Shape InOrder(const Shape& shape, const Order& order) {
  Shape result = order;
  for (int64_t& size : result) size = shape[size];
  return result;
}

Placed Placed::Dense(ValueId value, const Shape& shape, const Order& order) {
  Placed placed{value, shape, Shape(shape.size())};
  const Shape strides = DenseStrides(InOrder(shape, order));
  for (size_t i = 0; i < order.size(); ++i) placed.strides[order[i]] = strides[i];
  return placed;
}

Order Placed::order() const {
  Order order = RowMajor(std::ssize(shape));
  Order stored = order;
  std::erase_if(stored, [&](int64_t axis) { return strides[axis] == 0; });
  std::ranges::sort(stored, std::greater(), [&](int64_t axis) { return strides[axis]; });
  auto next = stored.begin();
  for (int64_t& axis : order) {
    if (strides[axis] != 0) axis = *next++;
  }
  return order;
}

Placed Placed::Compact() const {
  Placed compact = *this;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0) compact.shape[axis] = 1;
  }
  return compact;
}

Placed Placed::Expanded(const Shape& to) const {
  Placed expanded{value, to, strides};
  expanded.strides.insert(expanded.strides.begin(), to.size() - shape.size(), 0);
  return expanded;
}

void Placer::Begin(std::string label, bool exact) {
  label_ = std::move(label);
  exact_ = exact;
}

ValueId Placer::Input(const std::string& name, const TensorType& type) {
  ++names_[name];
  return builder_.Input(name, type);
}

ValueId Placer::AddWeight(std::string name, Weight weight) {
  if (name.empty() || name.starts_with(kHostWeightPrefix)) name.insert(0, "self.");
  while (const int earlier = names_[name]++) absl::StrAppend(&name, "#", earlier);
  const ValueId value =
      builder_.Add({.op = Op::kWeight, .type = weight.type, .name = name, .pinned = exact_});
  weights_[name] = std::move(weight);
  return value;
}

ValueId Placer::Filled(const Shape& shape, float value) {
  const std::string key = absl::StrCat(std::bit_cast<uint32_t>(value), ToString(shape), exact_);
  if (const auto found = built_.find(key); found != built_.end()) return found->second;
  const TensorType type{DType::kF32, shape};
  return built_[key] = AddWeight(absl::StrCat("filled(", value, ")", ToString(shape)),
                                 {type, [=] {
                                    Tensor filled = Tensor::Uninitialized(type);
                                    std::ranges::fill(filled.mutable_values<float>(), value);
                                    return filled;
                                  }});
}

ValueId Placer::Add(Op op, std::vector<ValueId> operands, Attributes attributes) {
  const std::string key =
      absl::StrCat(NameOf(op), " ", absl::StrJoin(operands, ","), KeyOf(attributes), " ", exact_);
  if (const auto found = built_.find(key); found != built_.end()) return found->second;
  return built_[key] = builder_.Add({.op = op,
                                     .operands = std::move(operands),
                                     .attributes = std::move(attributes),
                                     .name = label_,
                                     .pinned = exact_});
}

ValueId Placer::Reshape(ValueId x, const Shape& shape) {
  if (x != kNoValue && builder_.graph().nodes[x].op == Op::kReshape)
    x = builder_.graph().nodes[x].operands[0];
  return builder_.type(x).shape == shape ? x : Add(Op::kReshape, {x}, {{"shape", shape}});
}

ValueId Placer::Affine(ValueId x, double scale, double shift) {
  return scale == 1 && shift == 0 ? x : Add(Op::kAffine, {x}, {{"scale", scale}, {"shift", shift}});
}

ValueId Placer::AsFloat(ValueId x) {
  return IsFloat(builder_.type(x).dtype) ? x : Add(Op::kCast, {x});
}

ValueId Placer::Repeat(ValueId x, const Shape& shape) {
  for (int64_t axis = 0; axis < std::ssize(shape) && builder_.ok(); ++axis) {
    const TensorType type = builder_.type(x);
    if (type.dim(axis) == shape[axis]) continue;
    if (!IsFloat(type.dtype) && shape[axis] <= kMaxJoinedRepeats) {
      x = Add(Op::kConcat, std::vector(shape[axis], x), {{"axis", axis}});
      continue;
    }
    const ValueId ones = Filled({shape[axis]}, 1);
    Shape along(shape.size() - axis, 1);
    along[0] = shape[axis];
    x = Add(Op::kMul, {AsFloat(x), Reshape(ones, along)});
  }
  return x;
}

ValueId Placer::Arrange(const Placed& x, const Order& order) {
  const auto is_repeat = [&](int64_t axis) { return x.strides[axis] == 0; };
  Order found = x.order();
  Order wanted = order;
  std::erase_if(found, is_repeat);
  std::erase_if(wanted, is_repeat);
  ValueId value = x.value;
  if (found != wanted) {
    Shape perm = wanted;
    for (int64_t& axis : perm) axis = std::ranges::find(found, axis) - found.begin();
    value = Add(Op::kTranspose, {Reshape(value, InOrder(x.shape, found))}, {{"perm", perm}});
  }
  return Repeat(Reshape(value, InOrder(x.Compact().shape, order)), InOrder(x.shape, order));
}

ValueId Placer::Rows(const Placed& x, const Order& order) {
  const TensorType type = builder_.type(x.value);
  const bool ready = type.rank() > 0 && type.dim(-1) == x.shape[order.back()] &&
                     Placed::Dense(x.value, x.shape, order).strides == x.strides;
  return ready ? x.value : Arrange(x, order);
}

Placed Placer::Reshaped(const Placed& x, const Shape& shape) {
  if (std::optional<Shape> strides = ViewStrides(x.shape, x.strides, shape))
    return {x.value, shape, *std::move(strides)};
  return Placed::Dense(Arrange(x, RowMajor(std::ssize(x.shape))), shape,
                       RowMajor(std::ssize(shape)));
}

absl::StatusOr<Module> Placer::Finish() && {
  Module module{.weights = std::move(weights_)};
  NPUKIT_ASSIGN_OR_RETURN(module.graphs.emplace_back(), std::move(builder_).Finish());
  return module;
}

}  // namespace npukit::frontend
