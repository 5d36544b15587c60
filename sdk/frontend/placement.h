// Keeps track of how each term lies in memory, so that a transpose or a copy is emitted only where
// an op needs another order than the one it finds.
#ifndef NPUKIT_SDK_FRONTEND_PLACEMENT_H_
#define NPUKIT_SDK_FRONTEND_PLACEMENT_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/frontend/movement.h"
#include "sdk/ir/builder.h"

namespace npukit::frontend {

// Axes, from the outermost in memory to the innermost.
using Order = std::vector<int64_t>;

inline Order RowMajor(int64_t rank) { return Counting(rank); }
Order WithFirst(Order order, int64_t axis);
Order WithLast(Order order, int64_t axis);
Shape InOrder(const Shape& shape, const Order& order);

// A tensor as a view of all the elements of a dense value, whatever that value's own shape.
struct Placed {
  // `value` holds a tensor of `shape` with its axes in `order`.
  static Placed Dense(ValueId value, const Shape& shape, const Order& order);

  // An axis that takes no memory keeps its own place.
  Order order() const;

  // Without its repeats: size 1 where the stride is 0.
  Placed Compact() const;

  // Repeats along new leading axes and along axes of size 1.
  Placed Expanded(const Shape& to) const;

  ValueId value = kNoValue;
  Shape shape;
  Shape strides;
};

// Builds one graph and its weights. Equal nodes are built once.
class Placer {
 public:
  explicit Placer(std::string graph_name) : builder_(std::move(graph_name)) {}

  // The label of the nodes that follow, and whether they stay fp32.
  void Begin(std::string label, bool exact);
  void set_exact(bool exact) { exact_ = exact; }
  bool exact() const { return exact_; }

  ValueId Input(const std::string& name, const TensorType& type);

  // Changes `name` if another parameter has it.
  ValueId AddWeight(std::string name, Weight weight);
  ValueId Filled(const Shape& shape, float value);
  ValueId Add(Op op, std::vector<ValueId> operands, Attributes attributes = {});
  ValueId Reshape(ValueId x, const Shape& shape);
  ValueId Affine(ValueId x, double scale, double shift = 0);

  // Casts i32, and leaves floats as they are.
  ValueId AsFloat(ValueId x);

  // A value of shape InOrder(x.shape, order), with any repeats written out.
  ValueId Arrange(const Placed& x, const Order& order);

  // As Arrange, for an op that works on rows. A value that already has the right rows keeps its
  // shape, so that the compiler sees its producer and its user side by side.
  ValueId Rows(const Placed& x, const Order& order);

  Placed Reshaped(const Placed& x, const Shape& shape);

  GraphBuilder& builder() { return builder_; }
  absl::StatusOr<Module> Finish() &&;

 private:
  ValueId Repeat(ValueId x, const Shape& shape);

  GraphBuilder builder_;
  WeightTable weights_;
  std::map<std::string, int> names_;
  std::map<std::string, ValueId> built_;
  std::string label_;
  bool exact_ = false;
};

}  // namespace npukit::frontend

#endif  // NPUKIT_SDK_FRONTEND_PLACEMENT_H_
