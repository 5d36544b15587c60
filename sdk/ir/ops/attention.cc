// Attention, and the pools that cache its keys and values.
#include <algorithm>

#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

constexpr OperandDefinition PoolOperand(std::string_view name) {
  return {.name = name, .kind = kCached, .may_be_state = true};
}

bool WidthsDiffer(const Node& node, OperandTypes in) { return in[1]->dim(3) != in[2]->dim(3); }

bool HasSinks(const Node& node, OperandTypes in) { return in[6] != nullptr; }

constexpr Feature kValueWidth{"value_width", 2, WidthsDiffer};

// The shape of q, with the head size of v.
Shape Attended(OperandTypes in) {
  Shape shape = in[0]->shape;
  shape.back() = in[2]->dim(3);
  return shape;
}

// What both attention ops ask of their operands. `head_axis` is that of the keys and values.
absl::Status CheckAttention(OperandTypes in, int64_t head_axis) {
  const TensorType& q = *in[0];
  const TensorType& k = *in[1];
  const TensorType& v = *in[2];
  if (q.rank() != 4 || k.rank() != 4 || v.rank() != 4 || q.dim(3) != k.dim(3) ||
      !std::equal(k.shape.begin(), k.shape.end() - 1, v.shape.begin())) {
    return InvalidArgument(
        "q, k and v must have rank 4, q and k one head size, and v the other axes of k");
  }
  if (q.dim(2) % k.dim(head_axis) != 0) {
    return InvalidArgument("the query heads must be a multiple of the KV heads");
  }
  if (!AbsentOr(in[3], {q.dim(0), q.dim(1), 2})) return InvalidArgument("spans must be [B,T,2]");
  const TensorType* bias = in[4];
  if (bias != nullptr && (bias->rank() != 4 || (bias->dim(0) != 1 && bias->dim(0) != q.dim(0)) ||
                          bias->dim(1) != q.dim(2) || bias->dim(2) != q.dim(1))) {
    return InvalidArgument("bias must be [B or 1,H,T,S]");
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> Attention(const Node& node, OperandTypes in) {
  NPUKIT_RETURN_IF_ERROR(CheckAttention(in, 2));
  if (in[1]->dim(0) != in[0]->dim(0) || (in[4] != nullptr && in[4]->dim(3) != in[1]->dim(1))) {
    return InvalidArgument("k must be [B,S,G,D], with the B of q and the S of bias");
  }
  return Attended(in);
}

absl::StatusOr<Shape> KvWrite(const Node& node, OperandTypes in) {
  const TensorType& pool = *in[0];
  const TensorType& slots = *in[2];
  if (pool.rank() != 4 || slots.rank() != 2 ||
      in[1]->shape != Shape{slots.dim(0), slots.dim(1), pool.dim(1), pool.dim(3)}) {
    return InvalidArgument("pool must be [P,G,L,D], x [B,T,G,D] and slots [B,T]");
  }
  return pool.shape;
}

absl::StatusOr<Shape> PagedAttention(const Node& node, OperandTypes in) {
  NPUKIT_RETURN_IF_ERROR(CheckAttention(in, 1));
  if (in[1]->dtype != in[2]->dtype) return InvalidArgument("the pools must have one type");
  if (in[5]->rank() != 2 || in[5]->dim(0) != in[0]->dim(0)) {
    return InvalidArgument("block_table must be [B,W]");
  }
  if (!AbsentOr(in[6], {in[0]->dim(2)})) return InvalidArgument("sinks must be [H]");
  return Attended(in);
}

}  // namespace

template <>
OpDefinition Define<Op::kAttention>() {
  return {"attention",
          kRounded,
          Attention,
          {{"q"},
           {"k", kCached},
           {"v", kCached},
           {.name = "spans", .kind = kIndex, .optional = true},
           kBias},
          {{"scale", 1.0}, {"softcap", 0.0}},
          {kValueWidth}};
}

template <>
OpDefinition Define<Op::kKvWrite>() {
  return {.name = "kv_write",
          .result = kMoved,
          .shape_rule = KvWrite,
          .operands = {PoolOperand("pool"), kX, {"slots", kIndex}},
          .updates_state = true};
}

template <>
OpDefinition Define<Op::kPagedAttention>() {
  return {"paged_attention",
          kRounded,
          PagedAttention,
          {{"q"},
           PoolOperand("k_pool"),
           PoolOperand("v_pool"),
           {"spans", kIndex},
           kBias,
           {"block_table", kIndex},
           {.name = "sinks", .optional = true, .op_set = 2}},
          {{"scale", 1.0}, {"softcap", 0.0}, {"partition", 0}},
          {kValueWidth, {"attention_sinks", 2, HasSinks}}};
}

}  // namespace npukit
