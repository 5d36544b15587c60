#include "models/blocks/delta_net.h"

#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/blocks/stack_context.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

State Memory(const DeltaNet& block) {
  return {"memory", StateKind::kRecurrent, block.value_heads, block.value_dim, block.key_dim};
}

// The last inputs of the convolution. Its channels are ordered by key head, each with its query,
// its key and its values, so that chips can share the heads out.
State History(const DeltaNet& block) {
  return {"history", StateKind::kRecurrent, block.key_heads, block.channels() / block.key_heads,
          block.taps - 1};
}

// From the stored [channels,1,taps] to [taps,channels] in that order, times `taps` for a mean.
Tensor FiltersByHead(const DeltaNet& block, const Tensor& stored) {
  const int64_t keys = block.key_heads * block.key_dim;
  const auto part = [&](int64_t start, int64_t size) {
    return Slice(stored, 0, start, size)
        .Reshaped({block.key_heads, size / block.key_heads, block.taps});
  };
  const std::array parts = {part(0, keys), part(keys, keys),
                            part(2 * keys, block.channels() - 2 * keys)};
  const Tensor filters = Transpose(Concat(parts, 1).Reshaped({block.channels(), block.taps}),
                                   std::array<int64_t, 2>{1, 0});
  std::vector<float> values = filters.ToFloats();
  for (float& value : values) value *= block.taps;
  return Tensor::FromFloats(filters.shape(), values);
}

class Builder {
 public:
  Builder(const DeltaNet& block, StackContext& context)
      : block_(block),
        context_(context),
        net_(context.net()),
        rows_(context.options().rows),
        tokens_(context.options().tokens) {}

  ValueId Build(ValueId x) {
    context_.Label("recurrence.in");
    const Projected in = Project(Masked(x));
    context_.Label("recurrence.convolution");
    const ValueId mixed = KeyHeads(Convolve(in.qkv));
    context_.Label("recurrence.gates");
    const int64_t key = block_.key_dim;
    const ValueId q = UnitHeads(net_.Slice(mixed, 3, 0, key), 1 / std::sqrt(key));
    const ValueId k = UnitHeads(net_.Slice(mixed, 3, key, key), 1);
    const ValueId v = ValueHeads(net_.Slice(mixed, 3, 2 * key, History(block_).width - 2 * key));
    const ValueId decay = Decay(in.a);
    const ValueId beta = net_.Activate(in.b, Activation::kSigmoid);
    context_.Label("recurrence");
    const ValueId memory = net_.Pin(net_.Add(
        Op::kGatedDeltaRule,
        {net_.Pin(context_.Pool(Memory(block_))), q, k, v, decay, beta, ByRow(signature::kSources),
         ByRow(signature::kTargets), ByRow(signature::kLengths)}));
    context_.Label("recurrence.out");
    const ValueId recalled = net_.Normalize(
        net_.Result(memory, 1), {.epsilon = block_.epsilon, .name = block_.root + "norm"});
    const ValueId gated =
        net_.Add(Op::kGated, {ValueHeads(in.z), recalled}, {{"activation", "silu"}});
    const int64_t width = block_.value_heads * block_.value_dim;
    return net_.Project(net_.Reshape(gated, {rows_, tokens_, width}),
                        {block_.root + "out_proj", width, block_.hidden}, WeightRole::kProjection);
  }

 private:
  // Each is [rows,tokens,width].
  struct Projected {
    ValueId qkv, z, b, a;
  };

  ValueId ByRow(std::string_view input) { return net_.Indices(input, {rows_}); }
  ValueId KeyHeads(ValueId x) {
    return net_.Reshape(x,
                        {rows_, tokens_, block_.key_heads, net_.type(x).dim(2) / block_.key_heads});
  }
  ValueId Joined(ValueId heads) {
    return net_.Reshape(heads, {rows_, tokens_, block_.key_heads * net_.type(heads).dim(3)});
  }
  ValueId ValueHeads(ValueId x) {
    return net_.Reshape(x, {rows_, tokens_, block_.value_heads, block_.value_dim});
  }

  // As in transformers, a masked token comes in as zeros.
  ValueId Masked(ValueId x) {
    const ValueId mask = context_.Shared(std::string(signature::kVisible), [&] {
      const ValueId levels = net_.Computed(
          "mask_levels", Weight::Of(Tensor::FromFloats({2, 1}, std::vector<float>{0, 1})));
      return net_.Add(Op::kGather, {levels, net_.Indices(signature::kVisible, {rows_, tokens_})});
    });
    return net_.Add(Op::kMul, {x, mask});
  }

  Projected Project(ValueId x) {
    const auto project = [&](const char* name, int64_t outputs, WeightRole role) {
      return net_.Project(x, {block_.root + name, block_.hidden, outputs}, role);
    };
    // The gates' few outputs decide what is forgotten, and are never quantized.
    constexpr WeightRole kLarge = WeightRole::kProjection;
    constexpr WeightRole kSmall = WeightRole::kRouter;
    const int64_t heads = block_.value_heads;
    const int64_t values = heads * block_.value_dim;
    if (block_.packed_by_head) {
      const ValueId qkvz = KeyHeads(project("in_proj_qkvz", block_.channels() + values, kLarge));
      const ValueId ba = KeyHeads(project("in_proj_ba", 2 * heads, kSmall));
      const auto part = [&](ValueId whole, int64_t start, int64_t size) {
        return Joined(net_.Slice(whole, 3, start / block_.key_heads, size / block_.key_heads));
      };
      return {part(qkvz, 0, block_.channels()), part(qkvz, block_.channels(), values),
              part(ba, 0, heads), part(ba, heads, heads)};
    }
    const Projection qkv{block_.root + "in_proj_qkv", block_.hidden, block_.channels()};
    const auto part = [&](int64_t start, int64_t size) {
      return KeyHeads(net_.Project(x, qkv.Part(start, size), kLarge));
    };
    const int64_t keys = block_.key_heads * block_.key_dim;
    return {Joined(net_.Add(Op::kConcat, {part(0, keys), part(keys, keys), part(2 * keys, values)},
                            {{"axis", int64_t{3}}})),
            project("in_proj_z", values, kLarge), project("in_proj_b", heads, kSmall),
            project("in_proj_a", heads, kSmall)};
  }

  // i32[count,width], whose row r counts from r.
  ValueId Windows(int64_t count, int64_t width) {
    std::vector<int32_t> indices(count * width);
    for (int64_t i = 0; i < std::ssize(indices); ++i) indices[i] = i / width + i % width;
    return net_.Computed(absl::StrCat("windows(", count, ",", width, ")"),
                         Weight::Of(Tensor::FromInts({count, width}, indices)));
  }

  // A step has either one row or one token in each.
  ValueId Convolve(ValueId x) {
    const State state = History(block_);
    const int64_t channels = block_.channels();
    const int64_t taps = block_.taps;
    const ValueId pool = context_.Pool(state);
    const ValueId earlier =
        net_.Transpose(net_.Add(Op::kGather, {pool, ByRow(signature::kSources)}), {0, 2, 1, 3});
    const ValueId joined =
        net_.Add(Op::kConcat, {net_.Reshape(earlier, {rows_, taps - 1, channels}), x},
                 {{"axis", int64_t{1}}});
    ValueId windows = joined;
    ValueId latest = kNoValue;
    if (tokens_ == 1) {
      latest = net_.Slice(joined, 1, 1, taps - 1);
    } else {
      const ValueId sequence = net_.Reshape(joined, {tokens_ + taps - 1, channels});
      windows = net_.Add(Op::kGather, {sequence, Windows(tokens_, taps)});
      latest =
          net_.Add(Op::kGather, {sequence, net_.Add(Op::kGather, {Windows(tokens_ + 1, taps - 1),
                                                                  ByRow(signature::kLengths)})});
    }
    net_.Add(Op::kKvWrite, {pool, net_.Reshape(latest, {rows_, taps - 1, state.heads, state.width}),
                            net_.Indices(signature::kHistorySlots, {rows_, taps - 1})});
    const std::string name = block_.root + "conv1d.weight";
    const absl::StatusOr<Weight> stored =
        net_.sources().checkpoint.Get(name, {DType::kF32, {channels, 1, taps}}, MatrixInit(taps));
    net_.Fail(stored.status());
    if (!stored.ok()) return kNoValue;
    const ValueId filters = net_.Pin(net_.Computed(
        name + ".by_head",
        stored->Derive({DType::kF32, {taps, channels}}, std::bind_front(FiltersByHead, block_))));
    // A result is normalized however small it is, which magnifies any rounding of a query or a key.
    const ValueId products = net_.Pin(net_.Add(Op::kMul, {windows, filters}));
    const ValueId sums = net_.Pin(net_.Add(Op::kMean, {products}, {{"axis", int64_t{1}}}));
    return net_.Reshape(net_.Pin(net_.Activate(sums, block_.activation)),
                        {rows_, tokens_, channels});
  }

  // Each head gets the Euclidean length `length`.
  ValueId UnitHeads(ValueId x, double length) {
    const int64_t width = block_.key_dim;
    return net_.Pin(net_.Add(Op::kRmsNorm, {x, net_.Constant(width, length / std::sqrt(width))},
                             {{"epsilon", 1e-6 / width}}));
  }

  // exp(-exp(A_log) softplus(a + dt_bias)), in fp32 and with no exponential that could overflow.
  ValueId Decay(ValueId a) {
    const auto unary = [&](ValueId x, const char* function) {
      return net_.Pin(net_.Add(Op::kUnary, {x}, {{"function", function}}));
    };
    const ValueId z =
        net_.Pin(net_.Sum(a, net_.Stored(block_.root + "dt_bias", {block_.value_heads}, {-1, 1})));
    const ValueId above = net_.Pin(net_.Activate(z, Activation::kRelu));
    const ValueId tail = unary(net_.Pin(net_.Sum(z, net_.Pin(net_.Affine(above, -2)))), "exp");
    const ValueId softplus =
        net_.Pin(net_.Sum(above, unary(net_.Pin(net_.Affine(tail, 1, 1)), "log")));
    const std::string name = block_.root + "A_log";
    const absl::StatusOr<Weight> logs =
        net_.sources().checkpoint.Get(name, {DType::kF32, {block_.value_heads}}, {-1, 1});
    net_.Fail(logs.status());
    if (!logs.ok()) return kNoValue;
    const ValueId rates =
        net_.Computed(name + ".rate", logs->Derive(logs->type, [](const Tensor& stored) {
          std::vector<float> values = stored.ToFloats();
          for (float& value : values) value = -std::exp(double{value});
          return Tensor::FromFloats(stored.shape(), values);
        }));
    return unary(net_.Pin(net_.Add(Op::kMul, {softplus, rates})), "exp");
  }

  const DeltaNet& block_;
  StackContext& context_;
  Network& net_;
  const int64_t rows_;
  const int64_t tokens_;
};

}  // namespace

BlockTraits DeltaNet::Traits() const { return {"recurrence", {Memory(*this), History(*this)}}; }

ValueId DeltaNet::Build(StackContext& context, ValueId x) const {
  return Builder(*this, context).Build(x);
}

}  // namespace npukit
