// Faults that were written from docs/ops.md and the device header, without the cases in view.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "conformance/test_devices/edits.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {
namespace {

constexpr int64_t k4GiB = int64_t{1} << 32;

int64_t RowCount(const Tensor& x) { return x.elements() / x.dim(-1); }

// Ends each span that is not empty at `limit(start)`, if that is sooner.
template <typename Limit>
void CutSpans(Step& step, Limit limit) {
  const std::span<int32_t> spans = Ints(step.in[3]);
  for (size_t i = 0; i < spans.size(); i += 2) {
    if (spans[i] < spans[i + 1]) spans[i + 1] = std::min<int64_t>(spans[i + 1], limit(spans[i]));
  }
}

// Redoes a norm with a variance of the first `count` squares, each of which saturates at `cap`.
void Renormalize(Step& step, int64_t count, double cap) {
  const int64_t n = step.out.dim(-1);
  const bool centred = step.node.op == Op::kLayerNorm;
  const std::span<float> bias = centred ? Floats(step.in[2]) : std::span<float>();
  for (int64_t first = 0; first < step.out.elements(); first += n) {
    const std::span<float> x = Floats(step.in[0]).subspan(first, n);
    const double mean = centred ? std::accumulate(x.begin(), x.end(), 0.0) / n : 0;
    double right = step.node.Float("epsilon");
    double wrong = right;
    for (int64_t i = 0; i < n; ++i) {
      const double square = (x[i] - mean) * (x[i] - mean);
      right += square / n;
      if (i < count) wrong += std::min(square, cap) / count;
    }
    if (right == wrong) continue;
    const std::span<float> y = Floats(step.out).subspan(first, n);
    for (int64_t i = 0; i < n; ++i) {
      const float shift = bias.empty() ? 0 : bias[i];
      y[i] = (y[i] - shift) * std::sqrt(right / wrong) + shift;
    }
  }
}

// What a patch remembers about a device, a buffer or an executable.
struct State {
  uint64_t count = 0;
  NpukitDevice* device = nullptr;
  std::thread::id thread;
};

// Calls on one device do not overlap, so only the lookup needs the lock.
State& StateOf(const void* handle) {
  static std::mutex mutex;
  static auto* const states = new std::map<const void*, State>;
  const std::scoped_lock lock(mutex);
  return (*states)[handle];
}

template <auto kDestroy>
void Forget(auto* handle) {
  StateOf(handle) = {};
  (SoundApi().*kDestroy)(handle);
}

// Tells each buffer its device, and clears a handle's state before its address can be used again.
void TrackHandles(NpukitDeviceApi& api) {
  api.close = Forget<&NpukitDeviceApi::close>;
  api.executable_destroy = Forget<&NpukitDeviceApi::executable_destroy>;
  api.buffer_create = [](NpukitDevice* device, auto args, NpukitBuffer** buffer, auto error) {
    const NpukitStatus status = SoundApi().buffer_create(device, args, buffer, error);
    if (status == NPUKIT_OK) StateOf(*buffer).device = device;
    return status;
  };
}

NpukitStatus Refuse(NpukitStatus status, const char* message, NpukitError* error) {
  std::snprintf(error->message, sizeof(error->message), "%s", message);
  return status;
}

// clang-format off
constexpr Variant kFaults[] = {
    // ---- At size ----
    {.name = "paged_attention_merges_only_128_partitions", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       const int64_t keys = std::min(s.node.Int("partition"), k4GiB) * 128;
       if (keys > 0) CutSpans(s, [&](int64_t start) { return start + keys; });
     }, .needs = Needs::kSize},
    // Decoding packs the query heads that share a KV head into one tile of 32 rows.
    {.name = "paged_attention_decodes_one_tile_of_grouped_heads", .op = Op::kPagedAttention,
     .after = [](Step& s) {
       const int64_t group = s.out.dim(2) / s.in[1].dim(1), depth = s.out.dim(3);
       if (s.out.dim(1) != 1 || group <= 32) return;
       Edit<float>(s.out, [&](float y, int64_t i) { return i / depth % group < 32 ? y : 0; });
     }, .needs = Needs::kSize},
    // Heads past 256 are scored in slabs of 128, without the remainder.
    {.name = "attention_scores_whole_slabs_of_wide_heads", .op = Op::kAttention,
     .before = [](Step& s) {
       const int64_t depth = s.in[0].dim(3), scored = depth / 128 * 128;
       if (depth <= 256 || scored == depth) return;
       Edit<float>(s.in[0], [&](float q, int64_t i) { return i % depth < scored ? q : 0; });
     }, .needs = Needs::kSize},
    // Few rows with a long K are split along it, and every split runs the epilogue.
    {.name = "linear_adds_residual_in_every_split", .op = Op::kLinear, .before = [](Step& s) {
       const int64_t splits = (s.in[0].dim(-1) + 16383) / 16384;
       if (splits == 1 || RowCount(s.in[0]) > 16 || s.node.String("activation") != "none") return;
       Edit<float>(s.in[3], [&](float residual, int64_t) { return residual * splits; });
     }, .needs = Needs::kSize},
    {.name = "quantized_linear_counts_groups_in_one_byte", .op = Op::kQuantizedLinear,
     .before = [](Step& s) {
       const int64_t groups = s.in[4].dim(-1);
       if (groups <= 256) return;
       const std::span<float> scales = Floats(s.in[4]);
       Edit<float>(s.in[4], [&](float, int64_t i) { return scales[i - i % groups / 256 * 256]; });
     }, .needs = Needs::kSize},
    {.name = "softmax_joins_long_rows_without_a_common_maximum", .op = Op::kSoftmax,
     .before = [](Step& s) {
       const int64_t n = s.in[0].dim(-1), piece = 65536;
       for (int64_t i = 0; n > piece && i < s.in[0].elements();) {
         const std::span<float> x = Floats(s.in[0]).subspan(i, std::min(piece, n - i % n));
         const float top = std::ranges::max(x);
         if (top != 0 && std::isfinite(top)) for (float& value : x) value -= top;
         i += std::ssize(x);
       }
     }, .needs = Needs::kSize},
    // An image past 512 x 512 is cut into bands, each with statistics of its own.
    {.name = "group_norm_normalizes_large_images_by_band", .op = Op::kGroupNorm,
     .before = [](Step& s) {
       const Tensor& x = s.in[0];
       const int64_t pixels = RowCount(x) / x.dim(0), bands = (pixels + (1 << 18) - 1) >> 18;
       if (bands < 2 || pixels % bands != 0) return;
       s.node.type.shape = {x.dim(0) * bands, pixels / bands, x.dim(-1)};
     }, .after = [](Step& s) { s.out = s.out.Reshaped(s.in[0].shape()); }, .needs = Needs::kSize},
    {.name = "matmul_launches_at_most_65535_matrices", .op = Op::kMatmul, .after = [](Step& s) {
       const int64_t done = 65535 * s.out.dim(-2) * s.out.dim(-1);
       if (s.out.elements() <= done) return;
       Edit<float>(s.out, [&](float y, int64_t i) { return i < done ? y : 0; });
     }, .needs = Needs::kSize},
    // It shares the unit of `unary`, whose range is too short for positions.
    {.name = "rope_table_saturates_angles_at_the_sine_range", .op = Op::kRopeTable,
     .after = [](Step& s) {
       const int64_t n = s.out.dim(3), tokens = s.out.dim(1);
       const std::span<int32_t> positions = Ints(s.in[0]);
       const std::span<float> frequencies = Floats(s.in[1]);
       Edit<float>(s.out, [&](float y, int64_t i) -> float {
         const int64_t token = i / (2 * n), row = token / tokens % s.in[1].dim(0);
         if (!(positions[token] * frequencies[row * n + i % n] > 32768)) return y;
         return s.node.Float("scale") * (i / n % 2 == 0 ? std::cos(32768.0) : std::sin(32768.0));
       });
     }, .needs = Needs::kSize},
    // The bounds check of the hardware takes a signed 32-bit byte offset.
    {.name = "gather_zeroes_rows_past_two_gibibytes", .op = Op::kGather, .before = [](Step& s) {
       const int64_t bytes = s.in[0].elements() / s.in[0].dim(0) * SizeOf(s.first_type);
       for (int32_t& index : Ints(s.in[1])) if (index > (k4GiB / 2 - 1) / bytes) index = -1;
     }, .needs = Needs::kSize},
    {.name = "kv_write_wraps_block_address_at_four_gibibytes", .op = Op::kKvWrite,
     .before = [](Step& s) {
       const int64_t blocks = s.in[0].dim(0), rows = s.in[0].dim(2);
       const int64_t bytes = s.in[0].elements() / blocks * SizeOf(s.first_type);
       for (int32_t& slot : Ints(s.in[2])) {
         if (slot < 0 || slot >= blocks * rows) continue;
         slot = slot / rows * bytes % k4GiB / bytes * rows + slot % rows;
       }
     }, .needs = Needs::kSize},
    {.name = "rms_norm_measures_only_the_resident_8192_channels", .op = Op::kRmsNorm,
     .after = [](Step& s) { if (s.out.dim(-1) > 8192) Renormalize(s, 8192, HUGE_VAL); },
     .needs = Needs::kSize},
    // A message that exceeds the link's buffer of 4 MiB is sent in whole buffers only.
    {.name = "all_reduce_skips_the_last_partial_buffer", .op = Op::kAllReduce,
     .before = [](Step& s) {
       const int64_t piece = (4 << 20) / SizeOf(s.first_type), n = s.in[0].elements();
       for (size_t chip = 1; n > piece && chip < s.in.size(); ++chip) {
         std::ranges::fill(Floats(s.in[chip]).last(n % piece), 0.0F);
       }
     }, .needs = Needs::kSize},
    // The copy engine increments only the low word of its source address.
    {.name = "buffer_copy_loses_the_carry_of_its_source_address", .needs = Needs::kSize,
     .patch = [](NpukitDeviceApi& api) {
       api.buffer_copy = [](auto target, auto to, auto source, auto from, auto size, auto error) {
         const uint64_t head = std::min(size, k4GiB - from % k4GiB);
         const NpukitStatus status = SoundApi().buffer_copy(target, to, source, from, head, error);
         if (status != NPUKIT_OK || head == size) return status;
         const uint64_t wrapped = from + head - k4GiB;
         return SoundApi().buffer_copy(target, to + head, source, wrapped, size - head, error);
       };
     }},

    // ---- Over time ----
    // The fence compares signed 16-bit numbers, so one command looks as if it were done already.
    {.name = "execute_skips_the_command_whose_number_turns_negative", .needs = Needs::kTime,
     .patch = [](NpukitDeviceApi& api) {
       TrackHandles(api);
       api.execute = [](NpukitExecutable* executable, auto... args) -> NpukitStatus {
         if (++StateOf(executable).count % 0x10000 == 0x8000) return NPUKIT_OK;
         return SoundApi().execute(executable, args...);
       };
     }},
    // Destroying a constant buffer does not free its mapping, so swapping adapters uses them up.
    {.name = "buffer_create_runs_out_of_leaked_mappings", .needs = Needs::kTime,
     .patch = [](NpukitDeviceApi& api) {
       TrackHandles(api);
       api.buffer_create = [](NpukitDevice* device, auto args, auto buffer, auto error) {
         const bool full = args->constant_data != nullptr && ++StateOf(device).count > 16384;
         if (full) return Refuse(NPUKIT_OUT_OF_MEMORY, "cannot map host memory", error);
         return SoundApi().buffer_create(device, args, buffer, error);
       };
     }},
    // Small writes go through a ring of 16 MiB. What passes its end arrives as zeros.
    {.name = "buffer_write_overruns_its_staging_ring", .needs = Needs::kTime,
     .patch = [](NpukitDeviceApi& api) {
       TrackHandles(api);
       api.buffer_write = [](auto buffer, uint64_t offset, auto data, uint64_t size, auto error) {
         uint64_t& staged = StateOf(StateOf(buffer).device).count;
         const uint64_t room = (16 << 20) - staged, taken = size <= 16384 ? size : 0;
         staged = taken < room ? staged + taken : 0;
         if (taken <= room) return SoundApi().buffer_write(buffer, offset, data, size, error);
         std::vector<char> cut(size);
         std::copy_n(static_cast<const char*>(data), room, cut.begin());
         return SoundApi().buffer_write(buffer, offset, cut.data(), size, error);
       };
     }},
    // A hot executable is recorded for replay, with the count of blocks that it needed just then.
    {.name = "paged_attention_replays_the_block_count_it_recorded", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       if (s.execution < 2000) return;
       const std::span<int32_t> spans = Ints(s.in[3]);
       const int64_t rows = s.in[1].dim(2);
       if (s.kept->empty()) {
         int32_t blocks = 1;
         for (size_t i = 0; i < spans.size(); i += 2) {
           blocks = std::max<int64_t>(blocks, (spans[i + 1] + rows - 1) / rows - spans[i] / rows);
         }
         s.kept->push_back(Tensor::FromInts({1}, {&blocks, 1}));
       }
       CutSpans(s, [&](int64_t start) { return (start / rows + Ints(s.kept->at(0))[0]) * rows; });
     }, .needs = Needs::kTime},
    // Indices that held still for 1,000 executions, as a row's adapter does, become a constant.
    {.name = "gather_freezes_indices_that_held_still", .op = Op::kGather, .before = [](Step& s) {
       if (s.in[1].elements() > 4096 || s.graph->nodes[s.node.operands[1]].op != Op::kInput) return;
       std::vector<Tensor>& kept = *s.kept;
       const int32_t now = s.execution;
       if (!kept.empty() && now - Ints(kept[1])[0] >= 1000) {
         s.in[1] = kept[0];
       } else if (kept.empty() || !std::ranges::equal(Ints(kept[0]), Ints(s.in[1]))) {
         kept = {s.in[1], Tensor::FromInts({1}, {&now, 1})};
       }
     }, .needs = Needs::kTime},

    // ---- After a reload ----
    {.name = "attention_loses_the_batch_stride_of_bias_on_load", .op = Op::kAttention,
     .before = [](Step& s) { if (s.reloaded && s.in[4].rank() == 4) s.in[4] = s.in[4].Rows(0, 1); },
     .needs = Needs::kReload},
    {.name = "quantized_linear_reloads_zero_points_as_nibbles", .op = Op::kQuantizedLinear,
     .before = [](Step& s) {
       if (!s.reloaded || s.node.Int("bits") != 8) return;
       Edit<uint8_t>(s.in[5], [](uint8_t zero, int64_t) -> uint8_t { return zero & 15; });
     }, .needs = Needs::kReload},
    // It is written as top, left, bottom, right, and read as top, bottom, left, right.
    {.name = "conv_reloads_padding_in_another_order", .op = Op::kConv, .before = [](Step& s) {
       auto& padding = std::get<std::vector<int64_t>>(s.node.attributes.at("padding"));
       if (s.reloaded) std::swap(padding[1], padding[2]);
     }, .needs = Needs::kReload},
    {.name = "slice_reloads_its_start_from_16_bits", .op = Op::kSlice, .before = [](Step& s) {
       if (s.reloaded) s.node.attributes["start"] = s.node.Int("start") % 65536;
     }, .needs = Needs::kReload},
    // Outputs are stored in a map by name, and then bound by type in the map's order.
    {.name = "load_binds_like_outputs_in_name_order", .needs = Needs::kReload,
     .on_load = [](Graph& graph) {
       for (auto a = graph.outputs.begin(); a != graph.outputs.end(); ++a) {
         for (auto b = a + 1; b != graph.outputs.end(); ++b) {
           if (b->name < a->name && graph.type(a->value) == graph.type(b->value)) std::swap(*a, *b);
         }
       }
     }},

    // ---- Values, shapes and attributes ----
    // tanh(z) is (exp(2z) - 1) / (exp(2z) + 1), which is a NaN for a gate past about 10.
    {.name = "gated_overflows_the_exponential_inside_gelu_tanh", .op = Op::kGated,
     .after = [](Step& s) {
       if (s.node.String("activation") != "gelu_tanh") return;
       const std::span<float> gate = Floats(s.in[0]);
       Edit<float>(s.out, [&](float y, int64_t i) { return gate[i] > 10.06F ? NAN : y; });
     }},
    {.name = "layer_norm_saturates_squares_at_the_f16_maximum", .op = Op::kLayerNorm,
     .after = [](Step& s) { Renormalize(s, s.out.dim(-1), 65504); }},
    // Prompts take the integer unit, where one outlier leaves no bits for the rest of its row.
    {.name = "quantized_linear_rounds_prompt_rows_to_int8", .op = Op::kQuantizedLinear,
     .before = [](Step& s) {
       if (s.node.Int("bits") != 8 || RowCount(s.in[0]) < 32) return;
       for (int64_t k = s.in[0].dim(-1), first = 0; first < s.in[0].elements(); first += k) {
         const std::span<float> row = Floats(s.in[0]).subspan(first, k);
         float unit = 0;
         for (const float x : row) unit = std::max(unit, std::abs(x) / 127);
         if (std::isnormal(unit)) for (float& x : row) x = std::rint(x / unit) * unit;
       }
     }, .is_rounding = true},
    // A row whose last slot is T - 1 past its first is one burst, whatever blocks lie between.
    {.name = "kv_write_judges_a_run_by_its_ends", .op = Op::kKvWrite, .before = [](Step& s) {
       for (int64_t n = s.in[2].dim(1), first = 0; first < s.in[2].elements(); first += n) {
         const std::span<int32_t> row = Ints(s.in[2]).subspan(first, n);
         if (row[0] < 0 || row[0] + n - 1 != row.back()) continue;
         for (int64_t t = 1; t < n; ++t) row[t] = row[0] + t;
       }
     }},
    // A tile of 16 queries reads keys up to the end of its last span, which cuts a global token's.
    {.name = "attention_bounds_a_tile_by_its_last_span", .op = Op::kAttention,
     .before = [](Step& s) {
       const std::span<int32_t> spans = Ints(s.in[3]);
       std::optional<int32_t> bound;
       for (int64_t n = s.in[0].dim(1), i = std::ssize(spans) / 2 - 1; i >= 0; --i) {
         if (!bound && spans[2 * i] < spans[2 * i + 1]) bound = spans[2 * i + 1];
         if (bound) spans[2 * i + 1] = std::min(spans[2 * i + 1], *bound);
         if (i % n % 16 == 0) bound.reset();
       }
     }},
    // A window that fills the ring and starts inside a block needs that entry a second time.
    {.name = "paged_attention_visits_each_ring_entry_once", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       const int64_t rows = s.in[1].dim(2), width = s.in[5].dim(1);
       CutSpans(s, [&](int64_t start) { return (start / rows + width) * rows; });
     }},
    // From 14 pixels to 46, pixel 23 comes from 6 and not from 7.
    {.name = "upsample_finds_pixels_with_a_float_ratio", .op = Op::kUpsample, .after = [](Step& s) {
       const Shape &from = s.in[0].shape(), &to = s.out.shape();
       const auto source = [&](int64_t i, int axis) {
         return std::min<int64_t>(i * (static_cast<float>(from[axis]) / to[axis]), from[axis] - 1);
       };
       for (int64_t p = 0, pixels = RowCount(s.out); p < pixels; ++p) {
         const int64_t i = p / to[2] % to[1], j = p % to[2], y = source(i, 1), x = source(j, 2);
         if (y == i * from[1] / to[1] && x == j * from[2] / to[2]) continue;
         const int64_t pixel = (p / to[2] / to[1] * from[1] + y) * from[2] + x;
         std::copy_n(&Floats(s.in[0])[pixel * to[3]], to[3], &Floats(s.out)[p * to[3]]);
       }
     }},
    // With several filters for each channel, filter n reads channel n % C.
    {.name = "conv_interleaves_the_depthwise_channel_multiplier", .op = Op::kConv,
     .before = [](Step& s) {
       const int64_t n = s.in[1].dim(0), c = s.in[0].dim(3);
       if (s.in[1].dim(3) != 1 || c == 1 || n == c || RowCount(s.in[0]) * n > 1 << 26) return;
       const Tensor x = s.in[0];
       s.in[0] = Tensor::Zeros({DType::kF32, {x.dim(0), x.dim(1), x.dim(2), n}});
       const std::span<const float> old = x.values<float>();
       Edit<float>(s.in[0], [&](float, int64_t i) { return old[i / n * c + i % c]; });
       s.node.attributes["groups"] = n;
     }},
    // As when a chunk has as many tokens as the model has heads. Matrices have their own kernel.
    {.name = "transpose_is_elided_when_it_keeps_the_shape", .op = Op::kTranspose,
     .before = [](Step& s) {
       if (s.in[0].rank() < 3 || s.in[0].shape() != s.node.type.shape) return;
       std::ranges::sort(std::get<std::vector<int64_t>>(s.node.attributes.at("perm")));
     }},

    // ---- Fusion, caches and the ABI ----
    // The zeros of a `pad` count towards a maximum, and the padding of a pool does not.
    {.name = "pool_absorbs_the_zero_pad_before_it", .op = Op::kPool,
     .on_compile = [](Graph& graph, std::span<const Graph>) {
       for (Node& node : graph.nodes) {
         if (node.op != Op::kPool) continue;
         const Node& pad = graph.nodes[node.operands[0]];
         const int64_t axis = pad.op == Op::kPad ? pad.Int("axis") - 1 : -1;
         if (axis != 0 && axis != 1) continue;
         std::vector<int64_t> padding = node.Ints("padding");
         const int64_t before = padding[2 * axis] += pad.Int("before");
         const int64_t after = padding[2 * axis + 1] += pad.Int("after");
         if (std::max(before, after) >= node.Ints("window")[axis]) continue;
         node.attributes["padding"] = padding;
         node.operands[0] = pad.operands[0];
       }
     }},
    {.name = "linear_fuses_a_later_activation_ahead_of_its_residual", .op = Op::kLinear,
     .on_compile = [](Graph& graph, std::span<const Graph>) {
       const std::vector<int> uses = graph.UseCounts();
       for (Node& node : graph.nodes) {
         if (node.op != Op::kActivation || uses[node.operands[0]] != 1) continue;
         Node& linear = graph.nodes[node.operands[0]];
         if (linear.op != Op::kLinear || linear.operands[3] == kNoValue) continue;
         if (linear.String("activation") != "none") continue;
         std::swap(linear.attributes["activation"], node.attributes["activation"]);
       }
     }},
    // The search for common subexpressions compares the scale and forgets the shift.
    {.name = "affine_is_merged_with_one_of_another_shift", .op = Op::kAffine,
     .on_compile = [](Graph& graph, std::span<const Graph>) {
       std::map<std::pair<ValueId, double>, double> shifts;
       for (Node& node : graph.nodes) {
         if (node.op != Op::kAffine) continue;
         const std::pair key(node.operands[0], node.Float("scale"));
         node.attributes["shift"] = shifts.try_emplace(key, node.Float("shift")).first->second;
       }
     }},
    // So graphs that differ only in a dilation, a padding or a permutation share one program.
    {.name = "compile_omits_list_attributes_from_its_cache_key",
     .on_compile = [](Graph& graph, std::span<const Graph> earlier) {
       const auto same = [](const Node& a, const Node& b) {
         return a.op == b.op && a.type == b.type && a.operands == b.operands &&
                std::ranges::equal(a.attributes, b.attributes, [](const auto& x, const auto& y) {
                  return x == y || std::holds_alternative<std::vector<int64_t>>(x.second);
                });
       };
       const auto hit = std::ranges::find_if(earlier, [&](const Graph& old) {
         return old.outputs == graph.outputs && std::ranges::equal(old.nodes, graph.nodes, same);
       });
       if (hit != earlier.end()) graph.nodes = hit->nodes;
     }},
    // A small weight stays on the chip, even when a later execution binds another buffer.
    {.name = "linear_keeps_the_weight_that_was_bound_first", .op = Op::kLinear,
     .before = [](Step& s) {
       if (s.graph->chips > 1 || s.in[1].elements() > 1 << 18) return;
       if (s.graph->nodes[s.node.operands[1]].op != Op::kWeight) return;
       if (s.kept->empty()) s.kept->push_back(s.in[1]);
       s.in[1] = s.kept->front();
     }},
    {.name = "execute_stays_bound_to_its_first_thread", .patch = [](NpukitDeviceApi& api) {
       TrackHandles(api);
       api.execute = [](NpukitExecutable* executable, auto args, auto error) {
         std::thread::id &owner = StateOf(executable).thread, caller = std::this_thread::get_id();
         if (owner == std::thread::id()) owner = caller;
         if (owner != caller) return Refuse(NPUKIT_INTERNAL, "invalid command queue", error);
         return SoundApi().execute(executable, args, error);
       };
     }},
    // Each parameter's buffer is locked in turn, which fails for tied weights.
    {.name = "execute_refuses_one_buffer_for_two_parameters", .patch = [](NpukitDeviceApi& api) {
       api.execute = [](NpukitExecutable* executable, auto args, auto error) {
         const size_t n = args->num_parameters;
         const std::set<NpukitBuffer*> locked(args->parameters, args->parameters + n);
         if (locked.size() < n) return Refuse(NPUKIT_INVALID_ARGUMENT, "buffer is busy", error);
         return SoundApi().execute(executable, args, error);
       };
     }},
};
// clang-format on

}  // namespace

std::span<const Variant> SecondBlindFaults() { return kFaults; }

}  // namespace npukit::conformance
