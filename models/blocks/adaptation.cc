#include "models/blocks/adaptation.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/checkpoint/adapters.h"
#include "models/checkpoint/module_change.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit {

namespace {

// Adds ops for a value `like`, whose first axis is the rows of the batch.
class RowAdapter {
 public:
  RowAdapter(Network& net, ValueId like) : net_(net), type_(net.type(like)) {}

  // Each row's entry of a stack.
  ValueId Own(ValueId stack) {
    return net_.Add(Op::kGather, {stack, net_.Indices(signature::kAdapters, {type_.dim(0)})});
  }

  // The same of a stack of vectors, shaped to broadcast along the last axis.
  ValueId OwnVector(ValueId stack) {
    Shape shape(type_.rank(), 1);
    shape.front() = type_.dim(0);
    shape.back() = net_.type(stack).dim(-1);
    return net_.Reshape(Own(stack), shape);
  }

  // With an `id`: `count` ones for the rows of that adapter, and zeros for the others. Without:
  // `count` places for each id, of which those of the row's own are ones.
  ValueId Mask(std::optional<int64_t> id, int64_t count) {
    const int64_t ids = net_.sources().adapters->size() + 1;
    const int64_t width = id ? count : ids * count;
    const Weight masks = CombineWeights({ids, width}, {}, [=](auto&) {
      std::vector<float> values(ids * width);
      for (int64_t each = 0; each < ids; ++each)
        std::fill_n(&values[each * width + (id ? 0 : each * count)], count,
                    id.value_or(each) == each);
      return values;
    });
    return OwnVector(
        net_.Computed(absl::StrCat("adapter_mask(", id.value_or(-1), ",", count, ")"), masks));
  }

  // Applies all of `changes` but the low-rank pair. `share` keeps the outputs that are wanted of an
  // axis, and `apply` gives the module's result under another matrix.
  ValueId Apply(const std::string& module, const StackedChanges& changes, ValueId y,
                const std::function<ValueId(ValueId, int64_t axis)>& share,
                const std::function<ValueId(ValueId)>& apply) {
    const auto vector = [&](const char* name, const Weight& stack) {
      return OwnVector(share(net_.Computed(module + name, stack), 1));
    };
    if (changes.gains) y = net_.Add(Op::kMul, {y, vector(".adapter_gains", *changes.gains)});
    if (changes.offsets) y = net_.Sum(y, vector(".adapter_offsets", *changes.offsets));
    for (const auto& [id, matrix] : changes.replacements) {
      const ValueId own = apply(net_.Computed(absl::StrCat(module, ".adapter_", id), matrix));
      y = net_.Sum(y, net_.Add(Op::kMul, {own, Mask(id, 1)}));
    }
    return y;
  }

 private:
  Network& net_;
  TensorType type_;
};

StackedChanges ChangesTo(Network& net, const std::string& module, const BaseModule& base) {
  absl::StatusOr<StackedChanges> changes = net.sources().adapters->Stack(module, base);
  net.Fail(changes.status());
  return std::move(changes).value_or(StackedChanges());
}

}  // namespace

ValueId AdaptProjection(Network& net, const Projection& projection, ValueId x, ValueId y) {
  if (net.sources().adapters == nullptr || !net.ok()) return y;
  const BaseModule base = net.BaseOf(projection);
  net.Fail(net.sources().adapters->Seed(projection.name, base));
  const StackedChanges changes = ChangesTo(net, projection.name, base);
  RowAdapter rows(net, x);
  const auto share = [&](ValueId whole, int64_t axis) {
    return net.Share(whole, axis, projection);
  };
  y = rows.Apply(projection.name, changes, y, share, [&](ValueId matrix) {
    return net.Add(Op::kLinear,
                   {x, share(projection.transposed ? net.Transpose(matrix, {1, 0}) : matrix, 0)});
  });
  if (!changes.down) return y;
  // The input comes before the weights, as in the graphs that a suite has pinned.
  net.Indices(signature::kAdapters, {net.type(x).dim(0)});
  const auto multiply = [&](ValueId a, ValueId matrices) {
    return net.Add(Op::kMatmul, {a, rows.Own(matrices)}, {{"transpose_b", int64_t{1}}});
  };
  const ValueId low = multiply(x, net.Computed(projection.name + ".lora_down", *changes.down));
  return net.Sum(y,
                 multiply(low, share(net.Computed(projection.name + ".lora_up", *changes.up), 1)));
}

ValueId AdaptLookup(Network& net, const Table& table, ValueId ids, ValueId y) {
  if (net.sources().adapters == nullptr || !net.ok()) return y;
  const int64_t width = net.type(y).dim(-1);
  const StackedChanges changes = ChangesTo(
      net, table.name,
      net.BaseOf({.name = table.name, .inputs = table.rows, .outputs = width, .transposed = true}));
  RowAdapter rows(net, y);
  const auto look_up = [&](ValueId matrix) { return net.Add(Op::kGather, {matrix, ids}); };
  y = rows.Apply(table.name, changes, y, [](ValueId whole, int64_t) { return whole; }, look_up);
  if (!changes.down) return y;
  // No op computes an index from two, so a token looks up its column of every adapter's `down`, and
  // a mask keeps that of its own.
  const int64_t rank = changes.down->type.dim(1);
  const int64_t all = changes.down->type.dim(0) * rank;
  const auto side_by_side = [&](const char* name, const Weight& stack, const Shape& order,
                                int64_t count) {
    return net.Computed(table.name + name,
                        stack.Derive({DType::kF32, {count, all}}, [=](const Tensor& x) {
                          return Transpose(x, order).Reshaped({count, all});
                        }));
  };
  const ValueId low = look_up(side_by_side(".lora_down", *changes.down, {2, 0, 1}, table.rows));
  return net.Sum(y,
                 net.Add(Op::kLinear, {net.Add(Op::kMul, {low, rows.Mask(std::nullopt, rank)}),
                                       side_by_side(".lora_up", *changes.up, {1, 0, 2}, width)}));
}

std::optional<ValueId> AdaptNorm(Network& net, const Norm& norm, ValueId x) {
  if (net.sources().adapters == nullptr || !norm.has_gain || !net.ok()) return std::nullopt;
  const TensorType type{DType::kF32, {net.type(x).dim(-1)}};
  std::vector<std::pair<std::string, Weight>> stacks;
  bool is_changed = false;
  for (const char* leaf : {".weight", ".bias"}) {
    const std::string name = norm.name + leaf;
    const absl::StatusOr<Weight> base =
        net.sources().checkpoint.Get(name, type, stacks.empty() ? kGainInit : kBiasInit);
    if (!base.ok()) return std::nullopt;
    const absl::StatusOr<std::optional<Weight>> stack =
        net.sources().adapters->StackSaved(name, *base);
    net.Fail(stack.status());
    is_changed = is_changed || (stack.ok() && stack->has_value());
    stacks.emplace_back(name, stack.value_or(std::nullopt).value_or(*base));
    if (!norm.bias) break;
  }
  if (!is_changed) return std::nullopt;
  RowAdapter rows(net, x);
  const auto vector = [&](size_t index) {
    const auto& [name, weight] = stacks[index];
    return weight.type.rank() == 1
               ? net.Computed(name, weight)
               : rows.OwnVector(net.Pin(net.Computed(name + ".adapters", weight)));
  };
  const ValueId plain = net.Normalize(
      x, {.kind = norm.kind, .epsilon = norm.epsilon, .name = norm.name, .has_gain = false});
  const ValueId y = net.Add(Op::kMul, {plain, net.Affine(vector(0), 1, norm.gain_offset)});
  return norm.bias ? net.Sum(y, vector(1)) : y;
}

}  // namespace npukit
