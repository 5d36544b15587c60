// Faults that were written from the public documents alone, without the cases in view.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/test_devices/edits.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {
namespace {

int64_t RowCount(const Tensor& x) { return x.elements() / x.dim(-1); }

bool SameInts(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && std::ranges::equal(a.values<int32_t>(), b.values<int32_t>());
}

// A number in the form in which a fault can keep it.
Tensor Boxed(int64_t number) {
  Tensor box = Tensor::Zeros({DType::kI64, {1}});
  box.mutable_values<int64_t>()[0] = number;
  return box;
}

int64_t Unboxed(const Tensor& box) { return box.values<int64_t>()[0]; }

// Makes element i what element `i % period` is.
template <typename T>
void Repeat(Tensor& tensor, int64_t period) {
  if (tensor.elements() <= period) return;
  const std::span<const T> all = tensor.values<T>();
  Edit<T>(tensor, [&](T, int64_t i) { return all[i % period]; });
}

// What a patch remembers about handles. Calls on different devices may overlap.
template <typename Entry>
struct Registry {
  std::mutex mutex;
  std::map<const void*, Entry> entries;

  static Registry& Get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  // Calls on one device do not overlap, so only the lookup needs the lock.
  static Entry& Of(const void* handle) {
    const std::scoped_lock lock(Get().mutex);
    return Get().entries[handle];
  }

  // Drops a handle's entry before its address can be used again.
  static Entry Take(const void* handle) {
    const std::scoped_lock lock(Get().mutex);
    auto entry = Get().entries.extract(handle);
    return entry.empty() ? Entry() : std::move(entry.mapped());
  }
};

// A device's live buffers by their 16-bit handles.
struct HandleTable {
  uint16_t next = 0;
  std::map<uint16_t, NpukitBuffer*> owners;
};

struct Handle {
  NpukitDevice* device = nullptr;
  uint16_t id = 0;
  uint64_t size = 0;
};

// The buffers of an executable's last recorded execution.
struct CommandList {
  std::vector<NpukitBuffer*> parameters;
  std::vector<NpukitBuffer*> outputs;
  int64_t epoch = -1;
};

// The code of a loaded executable.
struct Image {
  NpukitDevice* device = nullptr;
  size_t hash = 0;
  bool unmapped = false;
};

// Whether a range has bytes and lies inside the buffer.
bool Fits(NpukitBuffer* buffer, uint64_t offset, uint64_t size) {
  NpukitError error{.struct_size = sizeof(NpukitError)};
  char last = 0;
  return offset + size > offset &&
         SoundApi().buffer_read(buffer, offset + size - 1, &last, 1, &error) == NPUKIT_OK;
}

// clang-format off
constexpr Variant kFaults[] = {
    // ---- At size ----
    // The block table is packed into 16-bit entries on its way to the chip.
    {.name = "paged_attention_packs_block_ids_in_16_bits", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       Edit<int32_t>(s.in[5], [](int32_t id, int64_t) { return id < 0 ? id : id & 0xFFFF; });
     }, .needs = Needs::kSize},
    // A block's byte offset is a 32-bit product, so reads past 4 GiB come from the pool's start.
    {.name = "paged_attention_multiplies_block_offsets_in_32_bits", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       const int64_t bytes = s.graph->type(s.node.operands[1]).bytes() / s.in[1].dim(0);
       Edit<int32_t>(s.in[5], [&](int32_t id, int64_t) -> int32_t {
         return id < 0 ? id : id * bytes % (int64_t{1} << 32) / bytes;
       });
     }, .needs = Needs::kSize},
    // A work item names its sequence in one byte, so row 256 attends to the context of row 0.
    {.name = "paged_attention_numbers_sequences_in_one_byte", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       Repeat<int32_t>(s.in[3], 256 * 2 * s.in[0].dim(1));
       Repeat<int32_t>(s.in[5], 256 * s.in[5].dim(1));
     }, .needs = Needs::kSize},
    // A window's start has 16 bits, and loses its place in a ring whose size is no power of two.
    {.name = "paged_attention_keeps_the_ring_position_in_16_bits", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       const int64_t ring = s.in[5].dim(1) * s.in[1].dim(2);
       const std::span<int32_t> spans = Ints(s.in[3]);
       for (size_t i = 0; i < spans.size(); i += 2) {
         if (spans[i] < 65536 || spans[i + 1] <= std::max<int64_t>(spans[i], ring)) continue;
         const int32_t lost = spans[i] & ~0xFFFF;
         spans[i] -= lost;
         spans[i + 1] -= lost;
       }
     }, .needs = Needs::kSize},
    // The kernel works in place with a lane for each head, and has 64 lanes.
    {.name = "rope_rotates_only_64_heads", .op = Op::kRope, .after = [](Step& s) {
       const int64_t heads = s.out.dim(2), depth = s.out.dim(3);
       if (heads <= 64) return;
       const std::span<float> x = Floats(s.in[0]);
       Edit<float>(s.out, [&](float y, int64_t i) { return i / depth % heads < 64 ? y : x[i]; });
     }, .needs = Needs::kSize},
    // The launch in place is cut to 65,535 rows, which a norm of each head passes in a long prompt.
    {.name = "rms_norm_launches_at_most_65535_rows", .op = Op::kRmsNorm, .after = [](Step& s) {
       const int64_t done = 65535 * s.out.dim(-1);
       if (s.out.elements() <= done) return;
       const std::span<float> x = Floats(s.in[0]);
       Edit<float>(s.out, [&](float y, int64_t i) { return i < done ? y : x[i]; });
     }, .needs = Needs::kSize},
    // A patch is unrolled into 16,384 elements, and 3 x 3 taps of 2,560 channels need more.
    {.name = "conv_cuts_patches_at_its_unrolling_buffer", .op = Op::kConv, .before = [](Step& s) {
       const int64_t depth = s.in[1].elements() / s.in[1].dim(0);
       if (depth <= 16384) return;
       Edit<float>(s.in[1], [&](float w, int64_t i) { return i % depth < 16384 ? w : 0; });
     }, .needs = Needs::kSize},
    // From 512 rows on, the weight is expanded first, by a routine that takes it to be symmetric.
    {.name = "quantized_linear_expands_without_zero_points_for_long_prompts",
     .op = Op::kQuantizedLinear,
     .before = [](Step& s) { if (RowCount(s.in[0]) >= 512) s.in[5] = {}; }, .needs = Needs::kSize},
    // The divisor is a saturating 16-bit count, which the pixels of a large image exceed.
    {.name = "mean_saturates_its_count", .op = Op::kMean, .after = [](Step& s) {
       const int64_t n = s.in[0].dim(s.node.Int("axis"));
       if (n > 65535) Edit<float>(s.out, [&](float y, int64_t) { return y * (n / 65535.0F); });
     }, .needs = Needs::kSize},
    // The ring runs back through a second board of four chips, and parts are joined as they come.
    {.name = "all_gather_joins_a_second_board_in_ring_order", .op = Op::kAllGather,
     .before = [](Step& s) { if (s.in.size() > 4) std::reverse(s.in.begin() + 4, s.in.end()); },
     .needs = Needs::kSize},
    // The planner looks 512 nodes ahead for readers, so a long skip connection is overwritten.
    {.name = "planner_frees_values_with_distant_readers", .needs = Needs::kSize,
     .on_compile = [](Graph& graph, std::span<const Graph>) {
       if (graph.nodes.size() <= 512) return;
       const auto is_planned = [](const Node& node) {
         return !node.is_parameter() && node.op != Op::kKvWrite && IsFloat(node.type.dtype);
       };
       std::map<std::pair<DType, Shape>, ValueId> newest;
       std::vector<ValueId> last_touched(graph.nodes.size());
       for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
         Node& node = graph.nodes[id];
         for (ValueId& operand : node.operands) {
           if (operand == kNoValue || !is_planned(graph.nodes[operand])) continue;
           if (id - last_touched[operand] <= 512) last_touched[operand] = id;
           else operand = newest.at({graph.type(operand).dtype, graph.type(operand).shape});
         }
         last_touched[id] = id;
         if (is_planned(node)) newest[{node.type.dtype, node.type.shape}] = id;
       }
     }},
    // One system call moves at most 0x7FFFF000 bytes, and the driver ignores the short count.
    {.name = "buffer_write_ignores_a_short_transfer", .needs = Needs::kSize,
     .patch = [](NpukitDeviceApi& api) {
       api.buffer_write = [](auto buffer, uint64_t offset, auto data, uint64_t size, auto error) {
         if (size > 0x7FFFF000 && Fits(buffer, offset, size)) size = 0x7FFFF000;
         return SoundApi().buffer_write(buffer, offset, data, size, error);
       };
     }},

    // ---- Over time ----
    // Handles count in 16 bits, so zeroing a new buffer's first page hits one that is still alive.
    {.name = "buffer_create_reissues_a_live_handle", .needs = Needs::kTime,
     .patch = [](NpukitDeviceApi& api) {
       api.close = [](NpukitDevice* device) {
         Registry<HandleTable>::Take(device);
         SoundApi().close(device);
       };
       api.buffer_destroy = [](NpukitBuffer* buffer) {
         const Handle handle = Registry<Handle>::Take(buffer);
         if (handle.device != nullptr) {
           Registry<HandleTable>::Of(handle.device).owners.erase(handle.id);
         }
         SoundApi().buffer_destroy(buffer);
       };
       api.buffer_create = [](NpukitDevice* device, auto args, NpukitBuffer** buffer, auto error) {
         const NpukitStatus status = SoundApi().buffer_create(device, args, buffer, error);
         if (status != NPUKIT_OK || args->constant_data != nullptr) return status;
         HandleTable& table = Registry<HandleTable>::Of(device);
         const auto [entry, is_free] = table.owners.try_emplace(table.next++, *buffer);
         if (is_free) {
           Registry<Handle>::Of(*buffer) = {device, entry->first, args->size};
           return status;
         }
         static constexpr char kPage[4096] = {};
         const uint64_t size = std::min<uint64_t>(Registry<Handle>::Of(entry->second).size, 4096);
         NpukitError ignored{.struct_size = sizeof(NpukitError)};
         SoundApi().buffer_write(entry->second, 0, kPage, size, &ignored);
         return status;
       };
     }},
    // Memory is compacted in every 50,000th execution, whose tokens go to the pool's old place.
    {.name = "kv_write_races_with_compaction", .op = Op::kKvWrite, .before = [](Step& s) {
       if (s.device_execution % 50000 == 49999) std::ranges::fill(Ints(s.in[2]), -1);
     }, .needs = Needs::kTime},
    // Decoding turns the last step's table by one position, so errors add up over a generation.
    {.name = "rope_table_drifts_by_recurrence", .op = Op::kRopeTable, .after = [](Step& s) {
       if (s.out.dim(1) != 1 || s.graph->chips > 1) return;
       std::vector<Tensor>& kept = *s.kept;
       const int64_t n = s.out.dim(3);
       if (!kept.empty() && std::ranges::equal(kept[1].bytes(), s.in[1].bytes())) {
         for (int64_t b = 0; b < s.out.dim(0); ++b) {
           if (Ints(s.in[0])[b] != int64_t{Ints(kept[0])[b]} + 1) continue;
           const std::span<float> steps = Floats(s.in[1]).subspan(b % s.in[1].dim(0) * n, n);
           const std::span<float> old = Floats(kept[2]).subspan(b * 2 * n, 2 * n);
           const std::span<float> now = Floats(s.out).subspan(b * 2 * n, 2 * n);
           for (int64_t f = 0; f < n; ++f) {
             const float cos = std::cos(steps[f]), sin = std::sin(steps[f]);
             now[f] = old[f] * cos - old[n + f] * sin;
             now[n + f] = old[n + f] * cos + old[f] * sin;
           }
         }
       }
       kept = {s.in[0], s.in[1], s.out};
     }, .needs = Needs::kTime, .is_rounding = true},

    // ---- From one execution, layer or program to the next ----
    // Programs share a split-K workspace, and each takes it to be as that program left it.
    {.name = "linear_inherits_partial_sums_from_another_program", .op = Op::kLinear,
     .after = [](Step& s) {
       if (s.in[0].dim(-1) < 512 || RowCount(s.in[0]) > 16) return;
       std::vector<Tensor>& kept = *s.kept_on_device;
       const auto program = reinterpret_cast<intptr_t>(s.graph);
       const std::span<float> tile = Floats(s.out).first(std::min<int64_t>(s.out.dim(-1), 64));
       const Tensor sums = Tensor::FromFloats({std::ssize(tile)}, tile);
       if (s.execution > 0 && !kept.empty() && Unboxed(kept[0]) != program) {
         const std::span<float> stale = Floats(kept[1]);
         for (size_t i = 0; i < std::min(tile.size(), stale.size()); ++i) tile[i] += stale[i];
       }
       kept = {Boxed(program), sums};
     }},
    // A row that keeps its first block is only appended to, which misses a copy on write.
    {.name = "paged_attention_uploads_only_appended_blocks", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       const int64_t width = s.in[5].dim(1), blocks = s.in[1].dim(0);
       const auto is_valid = [&](int32_t id) { return id >= 0 && id < blocks; };
       if (!s.kept->empty()) {
         const std::span<int32_t> old = Ints(s.kept->front()), table = Ints(s.in[5]);
         Edit<int32_t>(s.in[5], [&](int32_t id, int64_t i) {
           const int64_t first = i - i % width;
           return table[first] == old[first] && is_valid(id) && is_valid(old[i]) ? old[i] : id;
         });
       }
       *s.kept = {s.in[5]};
     }},
    // The device caches its last table by positions and shape, though frequencies may differ.
    {.name = "rope_table_is_cached_without_its_frequencies", .op = Op::kRopeTable,
     .after = [](Step& s) {
       std::vector<Tensor>& kept = *s.kept_on_device;
       if (!kept.empty() && kept[1].type() == s.out.type() && SameInts(kept[0], s.in[0])) {
         s.out = kept[1];
       }
       kept = {s.in[0], s.out};
     }},
    // The first layer plans the keys of an execution, so global layers inherit its sliding window.
    {.name = "paged_attention_reuses_the_plan_of_the_first_layer", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       std::vector<Tensor>& kept = *s.kept_on_device;
       if (kept.empty() || Unboxed(kept[0]) != s.device_execution) {
         kept = {Boxed(s.device_execution), s.in[3]};
       } else if (kept[1].shape() == s.in[3].shape()) {
         const std::span<int32_t> plan = Ints(kept[1]), spans = Ints(s.in[3]);
         for (size_t i = 0; i < spans.size(); i += 2) spans[i] = std::max(spans[i], plan[i]);
       }
     }},
    // The library is left in training mode, so each execution moves the mean towards its batch's.
    {.name = "batch_norm_updates_its_running_mean", .op = Op::kBatchNorm, .before = [](Step& s) {
       const int64_t channels = s.in[0].dim(-1), rows = RowCount(s.in[0]);
       if (s.kept->empty()) s.kept->push_back(Tensor::Zeros({DType::kF32, {channels}}));
       const std::span<float> drift = Floats(s.kept->front()), mean = Floats(s.in[3]);
       const std::span<float> x = Floats(s.in[0]);
       std::vector<double> sums(channels);
       for (size_t i = 0; i < x.size(); ++i) sums[i % channels] += x[i];
       for (int64_t c = 0; c < channels; ++c) {
         mean[c] += drift[c];
         drift[c] += 0.01 * (sums[c] / rows - mean[c]);
       }
     }},
    // A command list is replayed when the parameters match, and still names the earlier outputs.
    {.name = "execute_replays_into_the_outputs_it_recorded", .patch = [](NpukitDeviceApi& api) {
       static std::atomic<int64_t> epoch = 0;
       api.buffer_destroy = [](NpukitBuffer* buffer) {
         ++epoch;
         SoundApi().buffer_destroy(buffer);
       };
       api.executable_destroy = [](NpukitExecutable* executable) {
         Registry<CommandList>::Take(executable);
         SoundApi().executable_destroy(executable);
       };
       api.execute = [](NpukitExecutable* executable, const NpukitExecuteArgs* args, auto error) {
         CommandList& recorded = Registry<CommandList>::Of(executable);
         CommandList list{{args->parameters, args->parameters + args->num_parameters},
                          {args->outputs, args->outputs + args->num_outputs}, epoch};
         if (recorded.epoch == list.epoch && recorded.parameters == list.parameters &&
             recorded.outputs.size() == list.outputs.size()) list = recorded;
         const NpukitExecuteArgs replay{sizeof(NpukitExecuteArgs), args->parameters,
                                        args->num_parameters, list.outputs.data(),
                                        list.outputs.size()};
         const NpukitStatus status = SoundApi().execute(executable, &replay, error);
         if (status == NPUKIT_OK) recorded = std::move(list);
         return status;
       };
     }},

    // ---- After a reload ----
    // Loads of the same bytes share their code without a count, so the first to go unmaps it.
    {.name = "destroy_unmaps_code_that_another_load_shares", .needs = Needs::kReload,
     .patch = [](NpukitDeviceApi& api) {
       api.load = [](auto device, const void* data, size_t size, auto executable, auto error) {
         const NpukitStatus status = SoundApi().load(device, data, size, executable, error);
         if (status != NPUKIT_OK) return status;
         const std::string_view bytes(static_cast<const char*>(data), size);
         const size_t hash = std::hash<std::string_view>()(bytes);
         const std::scoped_lock lock(Registry<Image>::Get().mutex);
         Registry<Image>::Get().entries[*executable] = {device, hash};
         return status;
       };
       api.executable_destroy = [](NpukitExecutable* executable) {
         const Image gone = Registry<Image>::Take(executable);
         SoundApi().executable_destroy(executable);
         if (gone.device == nullptr || gone.unmapped) return;
         const std::scoped_lock lock(Registry<Image>::Get().mutex);
         for (auto& [handle, image] : Registry<Image>::Get().entries) {
           if (image.device == gone.device && image.hash == gone.hash) image.unmapped = true;
         }
       };
       api.execute = [](NpukitExecutable* executable, auto args, auto error) -> NpukitStatus {
         if (!Registry<Image>::Of(executable).unmapped) {
           return SoundApi().execute(executable, args, error);
         }
         std::snprintf(error->message, sizeof(error->message), "instruction fetch fault");
         return NPUKIT_INTERNAL;
       };
     }},
    // The image holds one chip's relocations, so after a load every chip reads chip 0's weights.
    {.name = "load_points_every_chip_at_the_first_shard", .needs = Needs::kReload,
     .on_load = [](Graph& graph) {
       for (Node& node : graph.nodes) {
         if (node.op == Op::kWeight) node.attributes["sharded"] = int64_t{0};
       }
     }},
    // Absent operands are not stored, so a residual without a bias comes back as the bias.
    {.name = "linear_reloads_a_lone_residual_as_its_bias", .op = Op::kLinear,
     .before = [](Step& s) {
       if (!s.reloaded || s.in[2].elements() > 0 || s.node.String("activation") != "none") return;
       Repeat<float>(s.in[3], s.in[1].dim(0));
     }, .needs = Needs::kReload},

    // ---- Values, shapes and attributes ----
    // There is a kernel with a softcap and one with a bias, and the first wins if both are asked.
    {.name = "paged_attention_drops_the_bias_under_a_softcap", .op = Op::kPagedAttention,
     .before = [](Step& s) { if (s.node.Float("softcap") > 0) s.in[4] = {}; }},
    // Decoding folds grouped heads into rows, and gives them all the bias of the group's first.
    {.name = "paged_attention_decodes_with_one_bias_for_each_kv_head", .op = Op::kPagedAttention,
     .before = [](Step& s) {
       const int64_t group = s.in[0].dim(2) / s.in[1].dim(1);
       if (s.in[0].dim(1) != 1 || group == 1 || s.in[4].elements() == 0) return;
       const int64_t keys = s.in[4].dim(-1);
       const std::span<float> bias = Floats(s.in[4]);
       Edit<float>(s.in[4], [&](float, int64_t i) { return bias[i - i / keys % group * keys]; });
     }},
    // A partial rotation goes eight pairs at a time, so a quarter of a head of 80 loses two.
    {.name = "rope_rotates_whole_vectors_of_a_partial_head", .op = Op::kRope,
     .before = [](Step& s) {
       const int64_t n = s.in[1].dim(3), done = n / 8 * 8;
       if (2 * n == s.in[0].dim(3) || done == 0 || done == n) return;
       Edit<float>(s.in[1], [&](float x, int64_t i) -> float {
         return i % n < done ? x : i / n % 2 == 0;
       });
     }},
    // A slot of -1 ends the list, so the rows after a padded one are never written.
    {.name = "kv_write_stops_at_the_first_padding", .op = Op::kKvWrite, .before = [](Step& s) {
       const std::span<int32_t> slots = Ints(s.in[2]);
       std::fill(std::ranges::find(slots, -1), slots.end(), -1);
     }},
    // The sigmoid's table ends at -8, so `silu` of a very negative gate grows instead of vanishing.
    {.name = "gated_holds_the_last_entry_of_its_sigmoid_table", .op = Op::kGated,
     .after = [](Step& s) {
       if (s.node.String("activation") != "silu") return;
       const std::span<float> gate = Floats(s.in[0]), up = Floats(s.in[1]);
       const float last = 1 / (1 + std::exp(8.0F));
       Edit<float>(s.out, [&](float y, int64_t i) {
         return gate[i] < -8 ? gate[i] * last * up[i] : y;
       });
     }, .is_rounding = true},
    // The mean is stored in the operand's type between passes, which shifts a row with an offset.
    {.name = "layer_norm_stores_its_mean_in_16_bits", .op = Op::kLayerNorm, .after = [](Step& s) {
       if (s.first_type != DType::kBF16) return;
       const int64_t n = s.out.dim(-1);
       const std::span<float> gain = Floats(s.in[1]);
       for (int64_t first = 0; first < s.out.elements(); first += n) {
         const std::span<float> x = Floats(s.in[0]).subspan(first, n);
         const double mean = std::accumulate(x.begin(), x.end(), 0.0) / n;
         const double lost = mean - BF16ToFloat(FloatToBF16(mean));
         if (!std::isnormal(lost)) continue;
         double variance = s.node.Float("epsilon");
         for (const float value : x) variance += (value - mean) * (value - mean) / n;
         const std::span<float> y = Floats(s.out).subspan(first, n);
         for (int64_t i = 0; i < n; ++i) y[i] += lost / std::sqrt(variance) * gain[i];
       }
     }, .is_rounding = true},
    // Only the second port broadcasts, so the operands are exchanged as they would be for `add`.
    {.name = "sub_commutes_to_broadcast_its_first_operand", .op = Op::kSub, .before = [](Step& s) {
       if (s.in[0].elements() < s.in[1].elements()) std::swap(s.in[0], s.in[1]);
     }},
    // The library's default divides by the pixels that lie on the image, which lifts the borders.
    {.name = "pool_leaves_padding_out_of_a_mean", .op = Op::kPool, .after = [](Step& s) {
       const Shape &window = s.node.Ints("window"), &stride = s.node.Ints("stride");
       const Shape& padding = s.node.Ints("padding");
       if (s.node.String("reduction") != "mean" || std::ranges::max(padding) == 0) return;
       const auto share = [&](int64_t place, int axis) {
         const int64_t start = place * stride[axis] - padding[2 * axis];
         const int64_t end = std::min(start + window[axis], s.in[0].dim(axis + 1));
         return static_cast<float>(end - std::max<int64_t>(start, 0)) / window[axis];
       };
       const Shape& to = s.out.shape();
       Edit<float>(s.out, [&](float y, int64_t i) {
         const int64_t pixel = i / to[3];
         return y / (share(pixel / to[2] % to[1], 0) * share(pixel % to[2], 1));
       });
     }},
    // The logarithm is guarded by a floor of 1e-7, which lifts the quiet bins of a spectrogram.
    {.name = "unary_puts_a_floor_under_the_logarithm", .op = Op::kUnary, .before = [](Step& s) {
       if (s.node.String("function") != "log") return;
       Edit<float>(s.in[0], [](float x, int64_t) { return x > 0 && x < 1e-7F ? 1e-7F : x; });
     }},
    // The fused epilogue is that of a ResNet block, where `relu` comes after the residual.
    {.name = "conv_applies_relu_after_its_residual", .op = Op::kConv, .before = [](Step& s) {
       if (s.in[3].elements() == 0 || s.node.String("activation") != "relu") return;
       s.node.attributes["activation"] = std::string("none");
       s.kept->resize(1);  // Tells `after` that this node is one of them.
     }, .after = [](Step& s) {
       if (!s.kept->empty()) Edit<float>(s.out, [](float y, int64_t) { return y < 0 ? 0 : y; });
     }},
    // Repacking takes a scale's sign bit for a flag, though symmetric quantizers give both signs.
    {.name = "quantized_linear_drops_the_sign_of_scales", .op = Op::kQuantizedLinear,
     .before = [](Step& s) { Edit<float>(s.in[4], [](float x, int64_t) { return std::abs(x); }); }},

    // ---- Fusion and the ABI ----
    // An output does not count as a reader, so a hidden state that is returned is normalized too.
    {.name = "rms_norm_runs_in_place_on_an_output", .op = Op::kRmsNorm,
     .on_compile = [](Graph& graph, std::span<const Graph>) {
       const std::vector<int> uses = graph.UseCounts();
       const std::vector<Output> outputs = graph.outputs;
       for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
         if (graph.nodes[id].op != Op::kRmsNorm) continue;
         const ValueId x = graph.nodes[id].operands[0];
         if (graph.nodes[x].is_parameter() || graph.type(x) != graph.type(id)) continue;
         if (uses[x] != 1 + std::ranges::count(outputs, x, &Output::value)) continue;
         for (Output& output : graph.outputs) if (output.value == x) output.value = id;
       }
     }},
    // A view of a view along one axis replaces the first offset instead of adding to it.
    {.name = "slice_of_a_slice_forgets_the_first_start", .op = Op::kSlice,
     .on_compile = [](Graph& graph, std::span<const Graph>) {
       for (Node& node : graph.nodes) {
         if (node.op != Op::kSlice) continue;
         const Node& inner = graph.nodes[node.operands[0]];
         if (inner.op != Op::kSlice || inner.Int("axis") != node.Int("axis")) continue;
         node.operands[0] = inner.operands[0];
       }
     }},
    // A copy within one buffer, such as that of a forked block, is skipped as a copy to itself.
    {.name = "buffer_copy_skips_a_copy_within_one_buffer", .patch = [](NpukitDeviceApi& api) {
       api.buffer_copy = [](auto target, auto to, auto source, auto from, auto size, auto error) {
         if (target == source && Fits(target, to, size) && Fits(source, from, size)) size = 0;
         return SoundApi().buffer_copy(target, to, source, from, size, error);
       };
     }},
};
// clang-format on

}  // namespace

std::span<const Variant> ThirdBlindFaults() { return kFaults; }

}  // namespace npukit::conformance
