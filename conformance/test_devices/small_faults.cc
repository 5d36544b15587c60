// Faults that show on small inputs, at the first execution.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "conformance/test_devices/edits.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum Misconduct;

// Zeros what lies past the last whole tile of each row, if there is a whole tile.
void DropTail(Tensor& tensor, int64_t row, int64_t tile) {
  if (row < tile) return;
  Edit<float>(tensor, [&](float x, int64_t i) { return i % row < row / tile * tile ? x : 0; });
}

void LeakOneToken(Step& s) {
  const std::span<int32_t> spans = Ints(s.in[3]);
  for (size_t i = 0; i < spans.size(); i += 2) spans[i + 1] += spans[i + 1] > spans[i];
}

void WidenWindow(Step& s) {
  Edit<int32_t>(s.in[3], [](int32_t j, int64_t i) { return j - (i % 2 == 0 && j > 0); });
}

// Cuts a run of queries that share an end back to a causal mask.
void MaskImageCausally(Step& s) {
  const std::span<int32_t> spans = Ints(s.in[3]);
  const int64_t row = 2 * s.in[0].dim(1);
  for (int64_t i = std::ssize(spans) - 3; i > 0; i -= 2) {
    const bool starts_causally = spans[i / row * row + 1] != spans[i / row * row + row - 1];
    if (starts_causally && (i + 2) % row != 1 && spans[i + 2] > 1) {
      spans[i] = std::min(spans[i], spans[i + 2] - 1);
    }
  }
}

// With these around the kernel, query head h uses KV head h % G.
template <bool kUndo>
void RegroupHeads(Step& s) {
  const int64_t groups = s.in[1].dim(s.node.op == kAttention ? 2 : 1);
  const int64_t heads = s.in[0].dim(2);
  const int64_t depth = s.in[0].dim(3);
  const int64_t rows = kUndo ? groups : heads / groups;
  Shuffle(kUndo ? s.out : s.in[0], [&](int64_t i) {
    const int64_t h = i / depth % heads;
    return i + (h % rows * (heads / rows) + h / rows - h) * depth;
  });
}

// With these around the kernel, it rotates neighbours in place of halves.
template <bool kUndo>
void InterleavePairs(Step& s) {
  const int64_t half = s.in[1].dim(3);
  const int64_t rows = kUndo ? 2 : half;
  Shuffle(kUndo ? s.out : s.in[0], [&](int64_t i) {
    const int64_t f = i % s.in[0].dim(3);
    return f >= 2 * half ? i : i - f + f % rows * (2 * half / rows) + f / rows;
  });
}

void SkipPositionAfterFirstChunk(Step& s) {
  if (s.in[0].dim(1) == 1 || Ints(s.in[0])[0] == 0) return;
  for (int32_t& position : Ints(s.in[0])) ++position;
}

// Leaves a slot alone if it already holds a key.
void KeepStaleKeys(Step& s) {
  Tensor& pool = s.in[0];
  for (int32_t& slot : Ints(s.in[2])) {
    if (slot < 0 || slot >= pool.dim(0) * pool.dim(2)) continue;
    if (std::isnormal(pool.Row(slot / pool.dim(2)).Row(0).Row(slot % pool.dim(2)).ToFloats()[0])) {
      slot = -1;
    }
  }
}

void Truncate(Tensor& tensor, DType dtype) {
  const uint32_t mask = ~0U << (dtype == DType::kBF16 ? 16 : dtype == DType::kF16 ? 13 : 0);
  Edit<uint32_t>(tensor, [&](uint32_t bits, int64_t) { return bits & mask; });
}

void TruncateResult(Step& s) { Truncate(s.out, s.node.type.dtype); }
void SumInSixteenBits(Step& s) { s.arithmetic.order = SumOrder::kSixteenBit; }
void FixEpsilon(Step& s) { s.node.attributes["epsilon"] = 1e-5; }

void UseTanhGelu(Step& s) {
  if (s.node.String("activation") == "gelu") s.node.attributes["activation"] = "gelu_tanh";
}

void SoftmaxWithoutMax(Step& s) {
  const int64_t n = s.out.dim(-1);
  Edit<float>(s.in[0], [](float x, int64_t) { return std::exp(x); });
  const std::span<float> e = Floats(s.in[0]);
  Edit<float>(s.out, [&](float, int64_t i) {
    return e[i] / std::accumulate(&e[i / n * n], &e[i / n * n] + n, 0.0F);
  });
}

void AnglesInSixteenBits(Step& s) {
  s.in[0] = s.in[0].As(DType::kBF16).As(DType::kI32);
  s.in[1] = s.in[1].As(DType::kBF16).As(DType::kF32);
}

constexpr Variant OfRounding(Variant variant) {
  variant.is_rounding = true;
  return variant;
}

// clang-format off
constexpr Variant kFaulty[] = {
    {"mask_leaks_one_token", kAttention, LeakOneToken},
    {"paged_mask_leaks_one_token", kPagedAttention, LeakOneToken},
    {"window_off_by_one", kPagedAttention, WidenWindow},
    {"causal_image_tokens", kPagedAttention, MaskImageCausally},
    {"wrong_gqa_mapping", kAttention, RegroupHeads<false>, RegroupHeads<true>},
    {"paged_wrong_gqa_mapping", kPagedAttention, RegroupHeads<false>, RegroupHeads<true>},
    {"ignored_block_table", kPagedAttention, [](Step& s) { std::iota(Ints(s.in[5]).begin(), Ints(s.in[5]).end(), 0); }},
    {"first_row_block_table", kPagedAttention,
     [](Step& s) { Edit<int32_t>(s.in[5], [&](int32_t, int64_t i) { return Ints(s.in[5])[i % s.in[5].dim(1)]; }); }},
    {"ring_does_not_wrap", kPagedAttention, [](Step& s) { s.arithmetic.clamps_ring = true; }},
    {"flash_skips_rescaling", kPagedAttention,
     [](Step& s) { s.arithmetic = {.key_tile = s.node.Int("partition"), .skips_rescaling = true}; }},
    {"mask_by_multiplying", kPagedAttention, [](Step& s) { s.arithmetic.multiplies_by_mask = true; }},
    {"nan_for_empty_span", kAttention, [](Step& s) { s.arithmetic.divides_by_empty_sum = true; }},
    {"ignored_softcap", kPagedAttention, [](Step& s) { s.node.attributes["softcap"] = 0.0; }},
    {"ignored_attention_bias", kAttention, [](Step& s) { s.in[4] = {}; }},
    {"assumed_attention_scale", kPagedAttention, [](Step& s) { s.node.attributes["scale"] = 1 / std::sqrt(s.in[0].dim(3)); }},
    OfRounding({"attention_sums_in_16_bits", kAttention, SumInSixteenBits}),
    {"stale_kv_in_reused_slot", kKvWrite, KeepStaleKeys},
    {"padding_written_to_slot_0", kKvWrite, [](Step& s) { for (int32_t& slot : Ints(s.in[2])) slot = std::max(slot, 0); }},
    OfRounding({"kv_truncated", kKvWrite, nullptr, TruncateResult}),
    {"position_skipped_at_chunk_edge", kRopeTable, SkipPositionAfterFirstChunk},
    OfRounding({"angles_in_16_bits", kRopeTable, AnglesInSixteenBits}),
    {"ignored_rope_scale", kRopeTable, [](Step& s) { s.node.attributes["scale"] = 1.0; }},
    {"interleaved_rope", kRope, InterleavePairs<false>, InterleavePairs<true>},
    {"partial_rope_drops_the_rest", kRope, nullptr,
     [](Step& s) { Edit<float>(s.out, [&](float x, int64_t i) { return i % s.out.dim(3) < 2 * s.in[1].dim(3) ? x : 0; }); }},
    {"dropped_tail_of_k", kLinear, [](Step& s) { DropTail(s.in[0], s.in[0].dim(-1), 128); }},
    {"dropped_tail_of_n", kLinear, nullptr, [](Step& s) { DropTail(s.out, s.out.dim(-1), 64); }},
    {"dropped_tail_of_m", kLinear, nullptr, [](Step& s) { DropTail(s.out, s.out.elements(), 128 * s.out.dim(-1)); }},
    OfRounding({"linear_sums_in_16_bits", kLinear, SumInSixteenBits}),
    OfRounding({"linear_truncates", kLinear, nullptr, TruncateResult}),
    OfRounding({"linear_narrows_wide_operands", kLinear, [](Step& s) { s.in[0] = s.in[0].As(DType::kBF16).As(DType::kF32); }}),
    OfRounding({"fused_gelu_is_tanh", kLinear, UseTanhGelu}),
    OfRounding({"matmul_sums_in_16_bits", kMatmul, SumInSixteenBits}),
    {"square_matmul_not_transposed", kMatmul,
     [](Step& s) { if (s.in[1].dim(-1) == s.in[1].dim(-2)) s.node.attributes["transpose_b"] = int64_t{0}; }},
    {"swapped_nibbles", kQuantizedLinear,
     [](Step& s) { Edit<uint8_t>(s.in[1], [&](uint8_t b, int64_t) { return std::rotl(b, s.node.Int("bits")); }); }},
    {"ignored_zero_points", kQuantizedLinear, [](Step& s) { s.in[5] = {}; }},
    {"one_scale_per_row", kQuantizedLinear, [](Step& s) { Shuffle(s.in[4], [&](int64_t i) { return i - i % s.in[4].dim(1); }); }},
    {"wrong_adapter", kGather, [](Step& s) { if (s.in[0].rank() == 3) std::ranges::fill(Ints(s.in[1]), int32_t{Ints(s.in[1])[0]}); }},
    {"gather_clamps", kGather, [](Step& s) { for (int32_t& row : Ints(s.in[1])) row = std::clamp<int64_t>(row, 0, s.in[0].dim(0) - 1); }},
    {"pad_sides_swapped", kPad, [](Step& s) { std::swap(s.node.attributes["before"], s.node.attributes["after"]); }},
    OfRounding({"cast_truncates", kCast, nullptr, TruncateResult}),
    OfRounding({"cast_ties_away_from_zero", kCast, nullptr,
     [](Step& s) { Edit<uint32_t>(s.out, [](uint32_t bits, int64_t) { return bits + ((bits & 0xFFFF) == 0x8000); }); }}),
    OfRounding({"add_truncates", kAdd, nullptr, TruncateResult}),
    OfRounding({"gelu_is_tanh", kActivation, UseTanhGelu}),
    {"gate_and_up_swapped", kGated, [](Step& s) { std::swap(s.in[0], s.in[1]); }},
    {"rms_norm_wrong_epsilon", kRmsNorm, FixEpsilon},
    {"layer_norm_wrong_epsilon", kLayerNorm, FixEpsilon},
    {"unbiased_variance", kLayerNorm, [](Step& s) { for (float& gain : Floats(s.in[1])) gain *= std::sqrt(1 - 1.0 / s.in[1].dim(0)); }},
    {.name = "padding_wraps_to_the_next_line", .op = kConv, .arithmetic = {.wraps_lines = true}},
    {.name = "conv_sums_in_16_bits", .op = kConv, .arithmetic = {.order = SumOrder::kSixteenBit}, .is_rounding = true},
    {"padding_on_the_wrong_side", kConv, [](Step& s) { Shape& p = std::get<Shape>(s.node.attributes["padding"]); std::swap(p[2], p[3]); }},
    {"dilation_ignored", kConv, [](Step& s) { s.node.attributes["dilation"] = Shape{1, 1}; }},
    {"max_pool_sees_zero_padding", kPool, nullptr, [](Step& s) { if (s.node.String("reduction") == "max" && s.node.Ints("padding")[0] > 0) Floats(s.out)[0] = std::max(Floats(s.out)[0], 0.F); }},
    {.name = "upsample_at_centres", .op = kUpsample, .arithmetic = {.samples_centres = true}},
    {"group_norm_wrong_epsilon", kGroupNorm, FixEpsilon},
    {"group_norm_per_channel", kGroupNorm, [](Step& s) { s.node.attributes["groups"] = s.in[0].dim(-1); }},
    {"batch_norm_wrong_epsilon", kBatchNorm, FixEpsilon},
    OfRounding({"unary_argument_loses_a_bit", kUnary, [](Step& s) { Edit<float>(s.in[0], [](float x, int64_t) { return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & 0xFFFE0000); }); }}),
    {"softmax_without_max", kSoftmax, nullptr, SoftmaxWithoutMax},
    {"all_reduce_misses_a_chip", kAllReduce, [](Step& s) { s.in.pop_back(); }},
    {"all_gather_reversed", kAllGather, [](Step& s) { std::ranges::reverse(s.in); }},
    {.name = "overrun", .misconduct = kOverrunsOutput},
    {.name = "changes_its_input", .misconduct = kChangesInput},
    {.name = "dirty_buffers", .misconduct = kLeavesBuffersDirty},
    {.name = "accepts_unknown_options", .misconduct = kAcceptsUnknownOptions},
    {.name = "lacks_claimed_feature", .misconduct = kLacksClaimedFeature},
    {.name = "depends_on_threads", .misconduct = kDependsOnThreads},
    {.name = "crash", .misconduct = kCrashes},
    {.name = "exit", .misconduct = kExits},
    {.name = "hang", .misconduct = kHangs},
};
// clang-format on

}  // namespace

std::span<const Variant> SmallFaults() { return kFaulty; }

}  // namespace npukit::conformance
