#include "models/blocks/stack_context.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "models/blocks/relative_bias.h"
#include "sdk/runtime/signature.h"

namespace npukit {

using signature::kCrossCache;
using signature::kFullCache;
using signature::kWindowCache;

void StackContext::Label(std::string_view part) {
  net_.SetLabel(absl::StrCat("layers.", layer_, ".", part));
}

ValueId StackContext::Shared(const std::string& name, absl::FunctionRef<ValueId()> build) {
  if (!shared_.contains(name)) shared_[name] = build();
  return shared_[name];
}

ValueId StackContext::KeepInRange(ValueId x) {
  return stack_.overflows_fp16 && net_.sources().narrow_range ? net_.Pin(x) : x;
}

ValueId StackContext::Positions() {
  if (has_cache() || options_.takes_positions)
    return net_.Indices(signature::kPositions, {options_.rows, options_.tokens});
  std::vector<int32_t> positions(options_.tokens);
  std::iota(positions.begin(), positions.end(), 0);
  return net_.Computed("positions", Weight::Of(Tensor::FromInts({1, options_.tokens}, positions)));
}

ValueId StackContext::RopeTable(const Rope& rope) {
  for (const auto& [known, table] : rope_tables_) {
    if (known == rope) return table;
  }
  const auto positions = [&](int64_t axis) {
    return rope.axis_of.empty()
               ? Positions()
               : net_.Indices(signature::AxisPositions(axis), {options_.rows, options_.tokens});
  };
  const ValueId table =
      BuildRopeTable(net_, rope,
                     {.name = absl::StrCat("rope.", rope_tables_.size()),
                      .rows = options_.rows,
                      .max_length = has_cache() ? options_.cache->max_seq_len : options_.tokens},
                     positions);
  rope_tables_.emplace_back(rope, table);
  return table;
}

ValueId StackContext::AttentionBias(int64_t heads) {
  if (bias_ != kNoValue || stack_.relative_bias.table.name.empty()) return bias_;
  bias_ = BuildRelativeBias(net_, Positions(), stack_.relative_bias,
                            {.heads = heads,
                             .length = has_cache() ? options_.cache->max_seq_len : options_.tokens,
                             .bidirectional = !has_cache()});
  return bias_;
}

std::string_view StackContext::CacheOf(const State& state) const {
  if (state.kind == StateKind::kEncoder) return kCrossCache;
  if (state.kind == StateKind::kRecurrent) return signature::kRecurrentCache;
  // There is no ring if no sequence can outgrow the window.
  return state.kind == StateKind::kWindow && options_.cache->window > 0 ? kWindowCache : kFullCache;
}

ValueId StackContext::Pool(const State& state) {
  const CacheGeometry& geometry = *options_.cache;
  const std::string_view cache = CacheOf(state);
  Shape shape = {geometry.num_blocks, state.heads, geometry.block_size, state.width};
  if (cache == kWindowCache) shape[0] = geometry.num_window_blocks();
  if (cache == kCrossCache)
    shape = {geometry.slots, state.heads, geometry.encoder_length, state.width};
  if (state.kind == StateKind::kRecurrent)
    shape = {geometry.slots, state.heads, state.window, state.width};
  const bool is_paged = cache == kFullCache || cache == kWindowCache;
  return net_.State(absl::StrCat(cache, layer_, ".", state.name),
                    {is_paged ? options_.cache_type : DType::kF32, shape});
}

ValueId StackContext::Write(const State& state, ValueId x) {
  return written_[{layer_, state.name}] = net_.Add(
             Op::kKvWrite,
             {Pool(state), x,
              net_.Indices(signature::Slots(CacheOf(state)), {options_.rows, options_.tokens})});
}

ValueId StackContext::Written(const State& state, int64_t layer) const {
  const auto found = written_.find({layer, state.name});
  return found == written_.end() ? kNoValue : found->second;
}

ValueId StackContext::Attend(const State& state, ValueId q, ValueId keys, ValueId values,
                             const Attributes& attributes, ValueId bias, ValueId sinks) {
  const auto attend = [&](ValueId queries, std::string_view prefix, int64_t rows, int64_t tokens) {
    const std::string cache = absl::StrCat(prefix, CacheOf(state));
    return net_.Add(
        Op::kPagedAttention,
        {queries, keys, values, net_.Indices(signature::Spans(cache), {rows, tokens, 2}), bias,
         net_.Indices(signature::BlockTable(cache), {rows, PagesOf(state)}), sinks},
        attributes);
  };
  const int64_t chunk = options_.chunk_rows;
  if (chunk == 0) return attend(q, "", options_.rows, options_.tokens);
  // The chunk attends as one row, so that its keys are read once and not once for each token.
  const int64_t rows = options_.rows - chunk;
  const int64_t heads = net_.type(q).dim(2);
  const ValueId decoded = attend(net_.Slice(q, 0, 0, rows), "", rows, 1);
  const ValueId prefilled =
      attend(net_.Reshape(net_.Slice(q, 0, rows, chunk), {1, chunk, heads, net_.type(q).dim(3)}),
             signature::kChunk, 1, chunk);
  return net_.Add(
      Op::kConcat,
      {decoded, net_.Reshape(prefilled, {chunk, 1, heads, net_.type(prefilled).dim(3)})},
      {{"axis", int64_t{0}}});
}

int64_t StackContext::PagesOf(const State& state) const {
  const CacheGeometry& geometry = *options_.cache;
  const std::string_view cache = CacheOf(state);
  return cache == kFullCache     ? geometry.Covering(geometry.max_seq_len)
         : cache == kWindowCache ? geometry.ring_blocks
                                 : 1;
}

ValueId StackContext::BlockTable(const State& state) {
  return net_.Indices(signature::BlockTable(CacheOf(state)), {options_.rows, PagesOf(state)});
}

}  // namespace npukit
