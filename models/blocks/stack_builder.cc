#include "models/blocks/stack_builder.h"

#include <string_view>

#include "absl/strings/str_cat.h"

namespace npukit {

ValueId StackBuilder::RunBlock(ValueId x, const Block& block, const SublayerNorms& norms) {
  if (block.empty()) return x;
  const std::string_view label = block.Traits().label;
  context_.Label(absl::StrCat(label, ".norm"));
  ValueId change = block.Build(context_, net_.Normalize(x, norms.before));
  context_.Label(absl::StrCat(label, ".residual"));
  change = context_.KeepInRange(net_.Normalize(change, norms.after));
  change = context_.KeepInRange(net_.Affine(change, stack_.residual_scale));
  return net_.Normalize(context_.KeepInRange(net_.Sum(change, x)), norms.after_sum);
}

ValueId StackBuilder::RunLayer(ValueId x, int64_t index) {
  context_.set_layer(index);
  const Layer& layer = stack_.layers[index];
  x = RunBlock(x, layer.mixer, layer.mixer_norms);
  x = RunBlock(x, layer.cross_attention, layer.cross_attention_norms);
  x = RunBlock(x, layer.feed_forward, layer.feed_forward_norms);
  x = RunBlock(x, layer.layer_embedding, layer.layer_embedding_norms);
  if (layer.scale.empty()) return x;
  return context_.KeepInRange(net_.Add(Op::kMul, {x, net_.Stored(layer.scale, {1}, {0.8, 0.1})}));
}

ValueId StackBuilder::LookUp(ValueId ids) {
  net_.SetLabel("embedding");
  return net_.Affine(net_.LookUp(stack_.tokens, stack_.hidden, ids), stack_.tokens.scale);
}

ValueId StackBuilder::Begin(ValueId embeddings) {
  net_.SetLabel("embedding");
  ValueId x = net_.Affine(embeddings, stack_.input_scale);
  if (!stack_.positions.name.empty()) {
    const ValueId table = net_.Rows(stack_.positions, stack_.hidden);
    x = net_.Sum(x, context_.has_cache() || context_.options().takes_positions
                        ? net_.Add(Op::kGather, {table, context_.Positions()})
                        : net_.Slice(table, 0, 0, context_.options().tokens));
  }
  return net_.Normalize(x, stack_.embedding_norm);
}

ValueId StackBuilder::Run(ValueId embeddings, std::span<const ValueId> additions) {
  ValueId x = Begin(embeddings);
  context_.set_embeddings(x);
  for (int64_t index = 0; index < std::ssize(stack_.layers) && net_.ok(); ++index) {
    x = RunLayer(x, index);
    if (index < std::ssize(additions)) x = context_.KeepInRange(net_.Sum(x, additions[index]));
  }
  net_.SetLabel("final_norm");
  return net_.Normalize(x, stack_.final_norm);
}

}  // namespace npukit
