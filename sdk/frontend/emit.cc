#include "sdk/frontend/emit.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/frontend/demand.h"
#include "sdk/frontend/emit_elementwise.h"
#include "sdk/frontend/evaluate.h"
#include "sdk/frontend/movement.h"
#include "sdk/frontend/placement.h"

namespace npukit::frontend {
namespace {

int64_t PlaceIn(const Order& order, int64_t axis) {
  return std::ranges::find(order, axis) - order.begin();
}

// [B,...,C] for a tensor [B,C,...].
Order ChannelsLast(int64_t rank) { return WithLast(RowMajor(rank), 1); }

class Emitter {
 public:
  Emitter(const Translation& translation, std::string graph_name)
      : translation_(translation),
        placer_(std::move(graph_name)),
        placed_(translation.graph->size()) {}

  absl::StatusOr<Module> Run(const AtenGraph& program, const Demand& demand) && {
    for (const Term input : translation_.inputs) {
      const TensorType type{IsFloat(input.dtype()) ? DType::kF32 : DType::kI32, input.shape()};
      placed_[input->id] = InRowMajor(placer_.Input(input.String("name"), type), input);
    }
    for (int32_t id = 0; id < std::ssize(placed_) && placer_.builder().ok(); ++id) {
      const Term term = translation_.graph->at(id);
      if (!demand.live[id] || term.is(Kind::kInput)) continue;
      placer_.Begin(term->origin < 0 ? "" : program.calls[term->origin].module, demand.exact[id]);
      placed_[id] = IsFolded(term) ? InRowMajor(Constant(term, DType::kF32), term) : Place(term);
    }
    for (const auto& [name, term] : translation_.outputs) {
      if (!placer_.builder().ok()) break;
      placer_.Begin(name, true);
      placer_.builder().AddOutput(name, Float(term, RowMajor(term.rank())));
    }
    NPUKIT_RETURN_IF_ERROR(translation_.graph->status());
    NPUKIT_ASSIGN_OR_RETURN(Module module, std::move(placer_).Finish());
    const auto is_narrow = [](Term term) {
      return IsFloat(term.dtype()) && SizeOf(term.dtype()) == 2;
    };
    for (const Term input : translation_.inputs) {
      if (is_narrow(input)) module.narrow_inputs[input.String("name")] = input.dtype();
    }
    for (const auto& [name, term] : translation_.outputs) {
      if (is_narrow(term)) module.narrow_outputs[name] = term.dtype();
    }
    return module;
  }

 private:
  static Placed InRowMajor(ValueId value, Term term) {
    return Placed::Dense(value, term.shape(), RowMajor(term.rank()));
  }

  const Placed& Of(Term term) const { return placed_[term->id]; }

  ValueId Float(Term term, const Order& order) {
    return term ? placer_.AsFloat(placer_.Arrange(Of(term), order)) : kNoValue;
  }

  ValueId Vector(Term term) { return Float(term, RowMajor(term.rank())); }

  ValueId Constant(Term term, DType dtype) {
    const auto [entry, is_new] = constants_.try_emplace({term->id, dtype});
    if (!is_new) return entry->second;
    const bool is_stored = term.is(Kind::kStored);
    return entry->second = placer_.AddWeight(
               is_stored ? term.String("name") : absl::StrCat("folded.", constants_.size()),
               {{dtype, term.shape()},
                [graph = translation_.graph, term, dtype]() -> absl::StatusOr<Tensor> {
                  int64_t work = 0;
                  NPUKIT_ASSIGN_OR_RETURN(const Tensor value, Evaluate(term, work));
                  return IsFloat(value.dtype()) ? value : value.As(dtype);
                }});
  }

  // As i32 where they are constants or inputs, and as floats where they are computed.
  ValueId Indices(Term term) {
    if (term.constant()) return Constant(term, DType::kI32);
    return placer_.Arrange(Of(term), RowMajor(term.rank()));
  }

  // For the terms that took their shape from the archive.
  Placed Checked(ValueId value, Term term, const Order& order) {
    const Shape found = placer_.builder().type(value).shape;
    if (found != InOrder(term.shape(), order)) {
      placer_.builder().Fail(InvalidArgument("the archive says that an op gives ",
                                             ToString(term.shape()),
                                             ", which its arguments do not"));
    }
    return Placed::Dense(value, term.shape(), order);
  }

  // No op turns floats into indices, so computed ones pick their rows through a product.
  ValueId Lookup(ValueId table, int64_t rows, int64_t width, ValueId indices) {
    if (!IsFloat(placer_.builder().type(indices).dtype))
      return placer_.Add(Op::kGather, {table, indices});
    const bool exact = placer_.exact();
    placer_.set_exact(true);
    const TensorType type{DType::kF32, {rows}};
    const ValueId places =
        placer_.AddWeight("places", {type, [type] {
                                       Tensor range = Tensor::Uninitialized(type);
                                       float next = 0;
                                       for (float& place : range.mutable_values<float>())
                                         place = next++;
                                       return range;
                                     }});
    const ValueId column =
        placer_.Reshape(indices, {placer_.builder().type(indices).elements(), 1});
    const ValueId gap = placer_.Add(Op::kSub, {column, places});
    const ValueId chosen =
        placer_.Add(Op::kActivation, {placer_.Affine(placer_.Add(Op::kMul, {gap, gap}), -1, 1)},
                    {{"activation", "relu"}});
    placer_.set_exact(exact);
    return placer_.Add(Op::kMatmul,
                       {chosen, placer_.AsFloat(placer_.Reshape(table, {rows, width}))});
  }

  Placed Take(Term term) {
    const int64_t axis = term.Int("axis");
    const int64_t added = term[1].rank();
    const Order from = WithFirst(Of(term[0]).order(), axis);
    Order order;
    for (int64_t i = 0; i < added; ++i) order.push_back(axis + i);
    for (const int64_t each : Axes(from, 1)) order.push_back(each < axis ? each : each + added - 1);
    const int64_t rows = term[0].dim(axis);
    const ValueId table = placer_.Arrange(Of(term[0]), from);
    return Placed::Dense(Lookup(table, rows, term[0].elements() / rows, Indices(term[1])),
                         term.shape(), order);
  }

  Placed Concat(Term term) {
    std::vector<Placed> parts;
    for (const Term part : term->operands) parts.push_back(Of(part));
    const Order order = Leader(parts, placer_).order();
    std::vector<ValueId> values;
    values.reserve(parts.size());
    for (const Placed& part : parts) values.push_back(placer_.Arrange(part, order));
    if (std::ranges::any_of(values,
                            [&](ValueId x) { return IsFloat(placer_.builder().type(x).dtype); })) {
      for (ValueId& value : values) value = placer_.AsFloat(value);
    }
    return Placed::Dense(
        placer_.Add(Op::kConcat, values, {{"axis", PlaceIn(order, term.Int("axis"))}}),
        term.shape(), order);
  }

  // A slice, a pad or a reduction. Repeats along the other axes stay unwritten.
  Placed AlongAxis(Term term) {
    const int64_t axis = term.Int("axis");
    const int64_t count = term[0].dim(axis);
    Placed x = Of(term[0]).Compact();
    x.shape[axis] = count;
    // A mean times its count is not always a whole number again, so integers add up in a product.
    const bool counts = term.is(Kind::kSum) && !IsFloat(term.dtype());
    const Order order = counts ? WithLast(x.order(), axis) : x.order();
    const Shape stored = InOrder(x.shape, order);
    Attributes attributes = term->attributes;
    const int64_t place = PlaceIn(order, axis);
    attributes["axis"] = place;
    ValueId value = placer_.Arrange(x, order);
    if (term.is(Kind::kSlice)) {
      attributes["size"] = term.dim(axis);
      value = placer_.Add(Op::kSlice, {value}, attributes);
    } else if (term.is(Kind::kPad)) {
      value = placer_.Add(Op::kPad, {value}, attributes);
    } else if (term.is(Kind::kLargest)) {
      value = EmitLargest(placer_.AsFloat(value), NumElements(Axes(stored, 0, place)), count,
                          NumElements(Axes(stored, place + 1)), placer_);
    } else if (counts) {
      value = placer_.Add(Op::kLinear, {placer_.AsFloat(value), placer_.Filled({1, count}, 1)});
    } else {
      value = placer_.Affine(placer_.Add(Op::kMean, {placer_.AsFloat(value)}, attributes),
                             term.is(Kind::kSum) ? static_cast<double>(count) : 1);
    }
    return Placed::Dense(value, Resized(x.shape, axis, term.dim(axis)), order)
        .Expanded(term.shape());
  }

  Placed Matmul(Term term) {
    const int64_t last = term.rank() - 1;
    const Placed& b = Of(term[1]);
    const int64_t b_last = term[1].rank() - 1;
    const Shape b_batch = Axes(b.Compact().shape, 0, b_last - 1);
    if (NumElements(b_batch) == 1) {
      const Placed matrix{b.value, Axes(b.shape, b_last - 1), Axes(b.strides, b_last - 1)};
      const Order order = WithLast(Of(term[0]).order(), last);
      return Placed::Dense(
          placer_.Add(Op::kLinear, {placer_.AsFloat(placer_.Rows(Of(term[0]), order)),
                                    placer_.AsFloat(placer_.Arrange(matrix, {1, 0}))}),
          term.shape(), order);
    }
    const Order order = RowMajor(term.rank());
    const bool transposed = b.strides[last - 1] < b.strides[last];
    return Placed::Dense(
        placer_.Add(
            Op::kMatmul,
            {Float(term[0], order), Float(term[1], transposed ? WithLast(order, last - 1) : order)},
            {{"transpose_b", int64_t{transposed}}}),
        term.shape(), order);
  }

  // An op on rows, whose other operands are vectors.
  Placed Rowwise(Term term, Op op) {
    Attributes attributes = term->attributes;
    attributes.erase("op");
    const int64_t axis = attributes.erase("axis") > 0 ? term.Int("axis") : 1;
    const Order order = WithLast(Of(term[0]).order(), axis);
    std::vector<ValueId> operands = {placer_.AsFloat(placer_.Rows(Of(term[0]), order))};
    for (size_t i = 1; i < DefinitionOf(op).operands.size(); ++i)
      operands.push_back(i == 1 && !term[i] ? placer_.Filled({term.dim(axis)}, 1)
                                            : Vector(term[i]));
    return Placed::Dense(placer_.Add(op, operands, attributes), term.shape(), order);
  }

  // An op whose images are channels-last, and whose other operands are vectors.
  Placed OnImages(Term term, Op op) {
    std::vector<ValueId> operands;
    for (const Term x : term->operands)
      operands.push_back(x.rank() > 1 ? Float(x, ChannelsLast(x.rank())) : Vector(x));
    return Checked(placer_.Add(op, operands, term->attributes), term, ChannelsLast(term.rank()));
  }

  Placed Attention(Term term) {
    const Order order = {0, 2, 1, 3};
    return Checked(placer_.Add(Op::kAttention,
                               {Float(term[0], order), Float(term[1], order), Float(term[2], order),
                                term[3] ? Indices(term[3]) : kNoValue, Bias(term[4])},
                               term->attributes),
                   term, order);
  }

  ValueId Bias(Term term) {
    const bool exact = placer_.exact();
    placer_.set_exact(true);
    const ValueId bias = Vector(term);
    placer_.set_exact(exact);
    return bias;
  }

  Placed Place(Term term) {
    if (IsElementwise(term.kind())) {
      std::vector<Placed> operands;
      for (const Term operand : term->operands) operands.push_back(Of(operand));
      return EmitElementwise(term, std::move(operands), placer_);
    }
    switch (term.kind()) {
      case Kind::kReshape:
        return placer_.Reshaped(Of(term[0]), term.shape());
      case Kind::kPermute:
        return {Of(term[0]).value, term.shape(), InOrder(Of(term[0]).strides, term.Ints("perm"))};
      case Kind::kExpand:
        return Of(term[0]).Expanded(term.shape());
      case Kind::kSlice:
      case Kind::kPad:
      case Kind::kSum:
      case Kind::kMean:
      case Kind::kLargest:
        return AlongAxis(term);
      case Kind::kConcat:
        return Concat(term);
      case Kind::kTake:
        return Take(term);
      case Kind::kMatmul:
        return Matmul(term);
      case Kind::kSoftmax:
        return Rowwise(term, Op::kSoftmax);
      case Kind::kRmsNorm:
        return Rowwise(term, Op::kRmsNorm);
      case Kind::kLayerNorm:
        return Rowwise(term, Op::kLayerNorm);
      case Kind::kBatchNorm:
        return Rowwise(term, Op::kBatchNorm);
      case Kind::kGroupNorm:
        return OnImages(term, Op::kGroupNorm);
      case Kind::kConv:
        return OnImages(term, Op::kConv);
      case Kind::kPool:
        return OnImages(term, Op::kPool);
      case Kind::kUpsample:
        return OnImages(term, Op::kUpsample);
      case Kind::kAttention:
        return Attention(term);
      case Kind::kAlongAxis:
        return Rowwise(term, static_cast<Op>(term.Int("op")));
      case Kind::kResult: {
        Placed result = Of(term[0]);
        result.value = placer_.builder().Result(result.value, term.Int("index"));
        return result;
      }
      default:
        placer_.builder().Fail(Unsupported("the program computes a value that npukit cannot"));
        return InRowMajor(kNoValue, term);
    }
  }

  const Translation& translation_;
  Placer placer_;
  std::vector<Placed> placed_;
  std::map<std::pair<int32_t, DType>, ValueId> constants_;
};

}  // namespace

absl::StatusOr<Module> Emit(const Translation& translation, const AtenGraph& program,
                            std::string graph_name) {
  NPUKIT_ASSIGN_OR_RETURN(const Demand demand, Demand::Of(translation, program));
  return Emitter(translation, std::move(graph_name)).Run(program, demand);
}

}  // namespace npukit::frontend
