// Faults that were written from the public documents alone, without the cases in view.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "conformance/test_devices/edits.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {
namespace {

using enum Needs;
using enum Op;

// Calls `visit` with each run of elements along the last axis.
template <typename T, typename Visit>
void ForRows(Tensor& tensor, Visit visit) {
  const std::span<T> all = tensor.mutable_values<T>();
  for (size_t i = 0; i < all.size(); i += tensor.dim(-1)) visit(all.subspan(i, tensor.dim(-1)));
}

// Makes entry i of each row what entry `i % period` is.
template <typename T>
void WrapRows(Tensor& tensor, size_t period) {
  ForRows<T>(tensor, [&](std::span<T> row) {
    for (size_t i = period; i < row.size(); ++i) {
      if (row[i] != row[i % period]) row[i] = row[i % period];
    }
  });
}

// Zeroes what is left of each row after its whole tiles.
void DropPartialTile(Tensor tensor, int64_t tile) {
  ForRows<float>(tensor, [&](auto row) { std::ranges::fill(row.last(row.size() % tile), 0.0F); });
}

// Gives NaNs for each row of a softmax whose first `count` entries are all at most `limit`.
void PoisonLowRows(Step& s, int64_t count, float limit) {
  const int64_t width = s.out.dim(-1);
  for (int64_t i = 0, end = s.out.elements(); i < end; i += width) {
    if (std::ranges::all_of(Floats(s.in[0]).subspan(i, count), [&](float x) { return x <= limit; }))
      std::ranges::fill(Floats(s.out).subspan(i, width), NAN);
  }
}

template <typename SomeGraph>
auto NodesOf(SomeGraph& graph, Op op) {
  return graph.nodes | std::views::filter([op](const Node& node) { return node.op == op; });
}

// Calls `fuse` with each node of op `first` and its only reader, where that is of op `second`.
template <typename Fuse>
void ForPairs(Graph& graph, Op first, Op second, Fuse fuse) {
  const std::vector<int> uses = graph.UseCounts();
  for (Node& reader : NodesOf(graph, second)) {
    const ValueId value = reader.operands[0];
    if (graph.nodes[value].op == first && uses[value] == 1) fuse(graph.nodes[value], reader);
  }
}

std::mutex tallies_mutex;
auto* const tallies = new std::map<const void*, int64_t>;

// Adds to a handle's number, which starts at 0, and returns what it was.
int64_t Tally(const void* handle, int64_t amount) {
  const std::scoped_lock lock(tallies_mutex);
  int64_t& tally = (*tallies)[handle];
  return std::exchange(tally, tally + amount);
}

// Makes the function that destroys a handle drop its number too, since addresses are reused.
template <auto kDestroy>
void DropTallyIn(NpukitDeviceApi& api) {
  api.*kDestroy = [](auto* handle) {
    std::unique_lock lock(tallies_mutex);
    tallies->erase(handle);
    lock.unlock();
    (SoundApi().*kDestroy)(handle);
  };
}

NpukitStatus Fail(NpukitError* error, NpukitStatus status, const char* message) {
  std::snprintf(error->message, sizeof(error->message), "%s", message);
  return status;
}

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

  {.name = "decode_merges_only_256_partitions", .op = kPagedAttention, .before = [](Step& s) {
    const int64_t partition = s.node.Int("partition");
    if (s.in[0].dim(1) != 1 || partition == 0 || partition >= 1 << 23) return;
    ForRows<int32_t>(s.in[3], [&](auto span) {
      span[1] = std::min<int64_t>(span[1], span[0] + 256 * partition);
    });
  }, .needs = kSize},
  {.name = "decode_packs_only_32_heads_to_a_kv_head", .op = kPagedAttention, .after = [](Step& s) {
    const int64_t group = s.out.dim(2) / s.in[1].dim(1);
    if (s.out.dim(1) != 1 || group <= 32) return;
    Edit<float>(s.out, [&](float y, int64_t i) { return i / s.out.dim(3) % group < 32 ? y : 0; });
  }, .needs = kSize},
  {.name = "block_table_wraps_at_4096_entries", .op = kPagedAttention,
   .before = [](Step& s) { WrapRows<int32_t>(s.in[5], 4096); }, .needs = kSize},
  // Heads wider than 256 take a kernel that steps by 128, so a head of 576 is scored on 512.
  {.name = "wide_heads_lose_their_partial_tile", .op = kAttention, .before = [](Step& s) {
    if (s.in[0].dim(3) > 256) DropPartialTile(s.in[0], 128);
  }, .needs = kSize},
  // Odd slots past 2^24 land on a neighbour.
  {.name = "slots_pass_through_fp32", .op = kKvWrite, .before = [](Step& s) {
    for (int32_t& slot : Ints(s.in[2])) slot = std::min<int64_t>(slot * 1.0F, INT32_MAX);
  }, .needs = kSize},
  // The byte offset turns negative, and the bounds check takes the row to be outside the table.
  {.name = "gather_gives_zeros_past_2_gib", .op = kGather, .before = [](Step& s) {
    const int64_t row_bytes = s.in[0].elements() / s.in[0].dim(0) * SizeOf(s.first_type);
    Edit<int32_t>(s.in[1], [&](int32_t row, auto) { return row * row_bytes < 0x1p31 ? row : -1; });
  }, .needs = kSize},
  {.name = "bias_restarts_every_65536_columns", .op = kLinear,
   .before = [](Step& s) { WrapRows<float>(s.in[2], 65536); }, .needs = kSize},
  // A deep product of few rows is split eight ways in tiles of 64. A depth of 29,568 loses 384.
  {.name = "split_k_drops_its_remainder", .op = kLinear, .before = [](Step& s) {
    const int64_t depth = s.in[0].dim(-1);
    if (depth >= 16384 && s.in[0].elements() <= 8 * depth) DropPartialTile(s.in[0], 512);
  }, .needs = kSize},
  {.name = "zero_point_index_has_8_bits", .op = kQuantizedLinear,
   .before = [](Step& s) { WrapRows<uint8_t>(s.in[5], 256); }, .needs = kSize},
  {.name = "matmul_launches_only_65535_matrices", .op = kMatmul, .after = [](Step& s) {
    const int64_t done = 65535 * s.out.dim(-2) * s.out.dim(-1);
    if (done < s.out.elements()) std::ranges::fill(Floats(s.out).subspan(done), 0.0F);
  }, .needs = kSize},
  // A long row has a running maximum, and rescaling after a masked first tile takes inf - inf.
  {.name = "long_softmax_fails_on_a_masked_first_tile", .op = kSoftmax, .after = [](Step& s) {
    if (s.out.dim(-1) > 4096) PoisonLowRows(s, 4096, -INFINITY);
  }, .needs = kSize},
  // An image is halved until it fits on the chip, and each part keeps its own statistics.
  {.name = "group_norm_normalizes_tile_by_tile", .op = kGroupNorm, .before = [](Step& s) {
    Shape tiles = {s.in[0].dim(0), 1, s.in[0].dim(-1)};
    tiles[1] = s.in[0].elements() / tiles[0] / tiles[2];
    for (; tiles[1] > 65536 && tiles[1] % 2 == 0; tiles[1] /= 2) tiles[0] *= 2;
    s.in[0] = s.in[0].Reshaped(tiles);
    s.node.type.shape = tiles;
  }, .after = [](Step& s) {
    s.out = s.out.Reshaped(s.graph->type(s.node.operands[0]).shape);
  }, .needs = kSize},
  // Long signals run in strips of 65,536 samples, which a stride of 5 does not divide.
  {.name = "conv_strips_lose_the_phase_of_the_stride", .op = kConv, .before = [](Step& s) {
    const int64_t width = s.in[0].dim(2), channels = s.in[0].dim(3);
    const int64_t stride = s.node.Ints("stride")[1];
    if (width <= 65536 || 65536 % stride == 0) return;
    const std::span<const float> x = Floats(s.in[0]);
    Edit<float>(s.in[0], [&](float value, int64_t i) {
      const int64_t column = i / channels % width, skew = column / 65536 * 65536 % stride;
      return column + skew < width ? x[i + skew * channels] : value;
    });
  }, .needs = kSize},
  // The step has 16 fraction bits and is rounded up. From 300 columns to 599, column 597 is off.
  {.name = "upsample_steps_in_fixed_point", .op = kUpsample, .after = [](Step& s) {
    const int64_t from = s.in[0].dim(2), to = s.out.dim(2), channels = s.out.dim(3);
    for (int64_t j = 0; j < to; ++j) {
      const int64_t column = std::min(j * ((from * 65536 + to - 1) / to) >> 16, from - 1);
      if (column == j * from / to) continue;
      for (int64_t line = 0; line < s.out.dim(0) * s.out.dim(1); ++line) {
        const int64_t pixel = line * s.in[0].dim(1) / s.out.dim(1) * from + column;
        std::copy_n(&Floats(s.in[0])[pixel * channels], channels,
                    &Floats(s.out)[(line * to + j) * channels]);
      }
    }
  }, .needs = kSize},
  // Angles past the range of the sine unit are reduced by 2 pi in fp32: 0.004 off at 131,072.
  {.name = "far_angles_reduce_by_a_rounded_pi", .op = kRopeTable, .after = [](Step& s) {
    const int64_t width = s.out.dim(3), tokens = s.out.dim(1);
    Edit<float>(s.out, [&](float y, int64_t i) -> float {
      const int64_t token = i / (2 * width), row = token / tokens % s.in[1].dim(0);
      const float angle = Ints(s.in[0])[token] * Floats(s.in[1])[row * width + i % width];
      if (std::abs(angle) <= 32768) return y;
      const float reduced = std::fmod(angle, 2 * std::numbers::pi_v<float>);
      return s.node.Float("scale") * (i / width % 2 == 0 ? std::cos(reduced) : std::sin(reduced));
    });
  }, .needs = kSize, .is_rounding = true},
  // Past 1 MiB the sum goes round a ring in packets of 512, and the remainder stays chip 0's.
  {.name = "ring_all_reduce_skips_its_remainder", .op = kAllReduce, .before = [](Step& s) {
    if (s.in[0].elements() * SizeOf(s.first_type) <= 1 << 20) return;
    for (const Tensor& term : std::span(s.in).subspan(1)) {
      DropPartialTile(term.Reshaped({term.elements()}), 512 * std::ssize(s.in));
    }
  }, .needs = kSize},
  // Once the table is full, a weight is given the entry of the last one of its type.
  {.name = "binding_table_holds_1024_parameters", .needs = kSize, .on_compile = [](Graph& g, auto) {
    const std::vector<ValueId> parameters = g.Parameters();
    if (parameters.size() <= 1024) return;
    for (Node& node : g.nodes) {
      for (ValueId& operand : node.operands) {
        if (operand < parameters[1024] || g.nodes[operand].op != kWeight) continue;
        for (const ValueId bound : std::span(parameters).first(1024)) {
          if (g.nodes[bound].op == kWeight && g.type(bound) == g.type(operand)) operand = bound;
        }
      }
    }
  }},
  // The DMA engine counts in the low word of the address. Writes on either side of 4 GiB are sound.
  {.name = "write_across_4_gib_loses_the_carry", .needs = kSize, .patch = [](NpukitDeviceApi& api) {
    api.buffer_write = [](auto* buffer, uint64_t at, const void* data, uint64_t size, auto* error) {
      const auto write = SoundApi().buffer_write;
      const uint64_t low = at & UINT32_MAX, head = (uint64_t{1} << 32) - low;
      if (size <= head || !Fits(buffer, at, size)) return write(buffer, at, data, size, error);
      if (const NpukitStatus status = write(buffer, at, data, head, error)) return status;
      return write(buffer, at - low, static_cast<const char*>(data) + head, size - head, error);
    };
  }},

  // ---- Over time ----

  // A table that has not changed in 1,000 executions is taken for a constant.
  {.name = "steady_block_table_is_frozen", .op = kPagedAttention, .before = [](Step& s) {
    std::vector<Tensor>& kept = *s.kept;
    if (kept.empty()) kept = {s.in[5], Tensor::Zeros({DType::kI32, {1}})};
    int32_t& streak = Ints(kept[1])[0];
    if (streak >= 1000) s.in[5] = kept[0];
    else streak = std::ranges::equal(s.in[5].bytes(), kept[0].bytes()) ? streak + 1 : 0;
    kept[0] = s.in[5];
  }, .needs = kTime},
  // A block's generation has 8 bits and 0 means unmapped, so every 256th use loses its first token.
  {.name = "block_generation_wraps", .op = kKvWrite, .before = [](Step& s) {
    const int64_t blocks = s.in[0].dim(0), length = s.in[0].dim(2);
    if (s.kept->empty()) s.kept->push_back(Tensor::Zeros({DType::kU8, {blocks}}));
    const std::span<uint8_t> generations = s.kept->front().mutable_values<uint8_t>();
    for (int32_t& slot : Ints(s.in[2])) {
      if (slot < 0 || slot >= blocks * length || slot % length != 0) continue;
      if (++generations[slot / length] == 0) slot = -1;
    }
  }, .needs = kTime},
  // Each order is legal, but the same buffers no longer give the same bits.
  {.name = "autotuner_swaps_a_hot_kernel", .op = kLinear, .before = [](Step& s) {
    if (s.execution >= 5000) s.arithmetic.order = SumOrder::kSplitK;
  }, .needs = kTime},
  // When the 16-bit fence turns negative, that one execution counts as done before it has run.
  {.name = "signed_fence_skips_one_execution", .needs = kTime, .patch = [](NpukitDeviceApi& api) {
    DropTallyIn<&NpukitDeviceApi::executable_destroy>(api);
    api.execute = [](auto* executable, auto... rest) -> NpukitStatus {
      if (Tally(executable, 1) % 65536 == 32767) return NPUKIT_OK;
      return SoundApi().execute(executable, rest...);
    };
  }},
  {.name = "program_slots_are_never_freed", .needs = kTime, .patch = [](NpukitDeviceApi& api) {
    DropTallyIn<&NpukitDeviceApi::close>(api);
    api.compile = [](auto* device, auto* graph, auto** executable, auto* error) {
      if (Tally(device, 1) >= 2048) return Fail(error, NPUKIT_OUT_OF_MEMORY, "no program slot");
      return SoundApi().compile(device, graph, executable, error);
    };
  }},
  // Small buffers come from a slab of 8,192 zeroed cells, and from its free list after that.
  {.name = "recycled_buffers_keep_a_list_link", .needs = kTime, .patch = [](NpukitDeviceApi& api) {
    DropTallyIn<&NpukitDeviceApi::close>(api);
    api.buffer_create = [](auto* device, auto* args, auto** buffer, auto* error) {
      const NpukitStatus status = SoundApi().buffer_create(device, args, buffer, error);
      if (status != NPUKIT_OK || args->constant_data != nullptr || args->size < 8 ||
          args->size > 65536 || Tally(device, 1) < 8192) return status;
      const uint64_t link = 0x7F3A'4C81'2040;
      return SoundApi().buffer_write(*buffer, 0, &link, sizeof(link), error);
    };
  }},
  // Small writes pass through a buffer's ring of 256 KiB. One that straddles its end is cut there.
  {.name = "staging_ring_cuts_a_write", .needs = kTime, .patch = [](NpukitDeviceApi& api) {
    DropTallyIn<&NpukitDeviceApi::buffer_destroy>(api);
    api.buffer_write = [](auto* buffer, uint64_t at, const void* data, uint64_t size, auto* error) {
      constexpr uint64_t kRing = 1 << 18;
      if (size <= 1024 && Fits(buffer, at, size)) {
        size = std::min(size, kRing - Tally(buffer, size) % kRing);
      }
      return SoundApi().buffer_write(buffer, at, data, size, error);
    };
  }},

  // ---- After a reload ----

  // As "%f" prints it. BERT's 1e-12 becomes 0, and a constant row becomes NaN.
  {.name = "epsilon_reloads_with_six_decimals", .op = kLayerNorm, .needs = kReload,
   .on_load = [](Graph& g) {
    for (Node& node : NodesOf(g, kLayerNorm)) {
      node.attributes["epsilon"] = std::round(node.Float("epsilon") * 1e6) / 1e6;
    }
  }},
  {.name = "flash_attention_reloads_without_softcap", .op = kPagedAttention, .before = [](Step& s) {
    if (s.reloaded && s.node.Int("partition") > 0) s.node.attributes["softcap"] = 0.0;
  }, .needs = kReload},
  // As [top, left, bottom, right], which is the same where all four are equal.
  {.name = "padding_reloads_in_onnx_order", .op = kConv, .needs = kReload, .on_load = [](Graph& g) {
    for (Node& node : NodesOf(g, kConv)) {
      const Shape sides = node.Ints("padding");
      node.attributes["padding"] = Shape{sides[0], sides[2], sides[1], sides[3]};
    }
  }},
  // The loader matches names by prefix. The two functions differ by up to 0.0005.
  {.name = "gelu_tanh_reloads_as_gelu", .op = kGated, .before = [](Step& s) {
    if (!s.reloaded || s.node.String("activation") != "gelu_tanh") return;
    s.node.attributes["activation"] = std::string("gelu");
  }, .needs = kReload, .is_rounding = true},
  {.name = "slice_start_reloads_in_16_bits", .op = kSlice, .before = [](Step& s) {
    if (s.reloaded) s.node.attributes["start"] = s.node.Int("start") % 65536;
  }, .needs = kReload},
  // They are stored in a map for each type, where "layer.10" comes before "layer.2".
  {.name = "outputs_reload_in_order_of_name", .needs = kReload, .on_load = [](Graph& g) {
    for (auto a = g.outputs.begin(); a != g.outputs.end(); ++a) {
      for (auto b = a + 1; b != g.outputs.end(); ++b) {
        if (b->name < a->name && g.type(a->value) == g.type(b->value)) std::iter_swap(a, b);
      }
    }
  }},
  // Only `compile` keeps the image that `serialize` writes.
  {.name = "loaded_executable_serializes_to_nothing", .needs = kReload,
   .patch = [](NpukitDeviceApi& api) {
    DropTallyIn<&NpukitDeviceApi::executable_destroy>(api);
    api.load = [](auto* device, const void* data, size_t size, auto** executable, auto* error) {
      const NpukitStatus status = SoundApi().load(device, data, size, executable, error);
      if (status == NPUKIT_OK) Tally(*executable, 1);
      return status;
    };
    api.serialize = [](auto* executable, auto... rest) -> NpukitStatus {
      return Tally(executable, 0) > 0 ? NPUKIT_OK : SoundApi().serialize(executable, rest...);
    };
  }},

  // ---- Caches and fusion ----

  // The key has each node's op, type and attributes, so b - a is served the program of a - b.
  {.name = "graph_cache_ignores_the_wiring", .on_compile = [](Graph& g, auto earlier) {
    const auto hit = std::ranges::find_if(earlier, [&](const Graph& old) {
      return old.chips == g.chips && old.outputs == g.outputs &&
             std::ranges::equal(old.nodes, g.nodes, [](const Node& a, const Node& b) {
               return a.op == b.op && a.type == b.type && a.attributes == b.attributes;
             });
    });
    if (hit != earlier.end()) g.nodes = hit->nodes;
  }},
  // The key has the result's shape instead, which at stride 2 is the same for 1, 1 and for 0, 1.
  {.name = "kernel_cache_ignores_padding", .op = kConv, .on_compile = [](Graph& g, auto earlier) {
    const auto key = [](const Graph& graph, Node conv) {
      conv.attributes.erase("padding");
      return std::tuple(conv.type, graph.type(conv.operands[0]), graph.type(conv.operands[1]),
                        conv.attributes);
    };
    for (const Graph& old : earlier | std::views::reverse) {
      for (const Node& cached : NodesOf(old, kConv)) {
        for (Node& node : NodesOf(g, kConv)) {
          if (node.type != cached.type || key(g, node) != key(old, cached)) continue;
          node.attributes = cached.attributes;
        }
      }
    }
  }},
  // They are repacked at the first execution, though a later one may bind another weight buffer.
  {.name = "scales_stay_those_first_bound", .op = kQuantizedLinear, .before = [](Step& s) {
    if (s.graph->chips > 1 || s.graph->nodes[s.node.operands[4]].op != kWeight) return;
    if (s.kept->empty()) s.kept->push_back(s.in[4]);
    s.in[4] = s.kept->front();
  }},
  {.name = "common_subexpressions_ignore_shift", .op = kAffine, .on_compile = [](Graph& g, auto) {
    std::map<std::tuple<ValueId, DType, Attribute>, Attributes> seen;
    for (Node& node : NodesOf(g, kAffine)) {
      const std::tuple key(node.operands[0], node.type.dtype, node.attributes["scale"]);
      node.attributes = seen.try_emplace(key, node.attributes).first->second;
    }
  }},
  // f(x w + residual) becomes f(x w) + residual.
  {.name = "activation_fuses_ahead_of_a_residual", .op = kLinear, .on_compile = [](Graph& g, auto) {
    ForPairs(g, kLinear, kActivation, [](Node& linear, Node& reader) {
      if (linear.operands[3] == kNoValue || linear.String("activation") != "none") return;
      std::swap(linear.attributes["activation"], reader.attributes["activation"]);
    });
  }},
  // A check of the merged shape hides it unless the axes that it confuses are equally long.
  {.name = "transposes_compose_backwards", .op = kTranspose, .on_compile = [](Graph& g, auto) {
    ForPairs(g, kTranspose, kTranspose, [&](Node& first, Node& second) {
      Shape perm, shape;
      for (const int64_t axis : first.Ints("perm")) perm.push_back(second.Ints("perm")[axis]);
      for (const int64_t axis : perm) shape.push_back(g.type(first.operands[0]).dim(axis));
      if (shape != second.type.shape) return;
      second.operands = first.operands;
      second.attributes["perm"] = perm;
    });
  }},
  // Sound for a mean. A maximum ignores its own padding, so negative borders lose their zeros.
  {.name = "pad_folds_into_max_pool", .op = kPool, .on_compile = [](Graph& g, auto) {
    ForPairs(g, kPad, kPool, [](Node& pad, Node& pool) {
      const int64_t axis = pad.Int("axis") - 1;
      if (axis != 0 && axis != 1) return;
      Shape sides = pool.Ints("padding");
      sides[2 * axis] += pad.Int("before");
      sides[2 * axis + 1] += pad.Int("after");
      if (std::max(sides[2 * axis], sides[2 * axis + 1]) >= pool.Ints("window")[axis]) return;
      pool.operands = pad.operands;
      pool.attributes["padding"] = sides;
    });
  }},

  // ---- Fast paths and ranges of values ----

  // Image tokens in the middle of a causal prompt no longer attend both ways.
  {.name = "mask_is_causal_if_its_ends_are", .op = kAttention, .before = [](Step& s) {
    if (s.in[3].elements() == 0) return;
    const int64_t last = s.in[0].dim(1) - 1;
    Tensor spans = s.in[3].Reshaped({s.in[0].dim(0), 2 * (last + 1)});
    ForRows<int32_t>(spans, [&](auto row) {
      if (row[2 * last] != row[0] || row[2 * last + 1] != row[1] + last) return;
      for (size_t i = 2; i < row.size(); ++i) row[i] = row[i - 2] + i % 2;
    });
  }},
  // Tokens for blocks 3, 5, 4 and 6 go out as one burst, to blocks 3, 4, 5 and 6.
  {.name = "slots_are_contiguous_if_their_ends_are", .op = kKvWrite, .before = [](Step& s) {
    ForRows<int32_t>(s.in[2], [](auto row) {
      if (row[0] < 0 || row.back() != row[0] + std::ssize(row) - 1) return;
      std::iota(row.begin(), row.end(), int64_t{row[0]});
    });
  }},
  // Every row that starts with row 0's block is taken to share as many blocks as row 1 does.
  {.name = "shared_prefix_is_measured_on_two_rows", .op = kPagedAttention, .before = [](Step& s) {
    const std::span<const int32_t> table = Ints(s.in[5]);
    const int64_t width = s.in[5].dim(1);
    if (s.in[5].dim(0) < 3) return;
    int64_t count = 0;
    while (count < width && table[count] >= 0 && table[count] == table[width + count]) ++count;
    ForRows<int32_t>(s.in[5], [&](auto row) {
      for (int64_t i = 1; i < count && row[0] == table[0]; ++i) row[i] = table[i];
    });
  }},
  // GPTQ stores zero points less one, so a checkpoint can hold 16.
  {.name = "zero_points_are_packed_in_4_bits", .op = kQuantizedLinear, .before = [](Step& s) {
    if (s.node.Int("bits") == 4) Edit<uint8_t>(s.in[5], [](uint8_t z, auto) { return z % 16; });
  }},
  {.name = "subnormal_f16_scales_are_flushed", .op = kQuantizedLinear, .before = [](Step& s) {
    if (s.graph->type(s.node.operands[4]).dtype != DType::kF16) return;
    Edit<float>(s.in[4], [](float x, auto) { return std::abs(x) < 0x1p-14F ? 0 : x; });
  }, .needs = kFp16, .is_rounding = true},
  // For a row that is masked with -1e9 throughout, every exponential underflows: 0 / 0.
  {.name = "softmax_maximum_starts_at_lowest_f16", .op = kSoftmax,
   .after = [](Step& s) { PoisonLowRows(s, s.out.dim(-1), -65504 - 104); }},
  // In a 16-bit graph, `up` enters the multiplier in fixed point with 12 integer bits.
  {.name = "gated_saturates_outliers_at_2048", .op = kGated, .before = [](Step& s) {
    if (s.first_type == DType::kF32) return;
    Edit<float>(s.in[1], [](float x, auto) { return std::clamp(x, -2048.0F, 2048.0F); });
  }},

  // ---- The ABI ----

  // Buffers start as zeros, so this is sound until one is written again.
  {.name = "write_omits_trailing_zero_pages", .patch = [](NpukitDeviceApi& api) {
    api.buffer_write = [](auto* buffer, uint64_t at, const void* data, uint64_t size, auto* error) {
      static constexpr char kPage[4096] = {};
      const std::string_view page(kPage, sizeof(kPage));
      if (size > page.size() && Fits(buffer, at, size)) {
        const std::string_view bytes(static_cast<const char*>(data), size);
        while (size > page.size() && bytes.substr(0, size).ends_with(page)) size -= page.size();
      }
      return SoundApi().buffer_write(buffer, at, data, size, error);
    };
  }},
  // Tied embeddings bind one buffer to two weights.
  {.name = "refuses_a_buffer_bound_twice", .patch = [](NpukitDeviceApi& api) {
    api.execute = [](auto* executable, auto* args, auto* error) {
      const std::set bound(args->parameters, args->parameters + args->num_parameters);
      if (bound.size() == args->num_parameters) return SoundApi().execute(executable, args, error);
      return Fail(error, NPUKIT_INVALID_ARGUMENT, "a buffer is already pinned");
    };
  }},
  {.name = "executable_belongs_to_its_first_thread", .patch = [](NpukitDeviceApi& api) {
    DropTallyIn<&NpukitDeviceApi::executable_destroy>(api);
    api.execute = [](NpukitExecutable* executable, const auto* args, NpukitError* error) {
      static std::atomic<int64_t> threads = 0;
      thread_local const int64_t thread = ++threads;
      if (Tally(executable, 0) == 0) Tally(executable, thread);
      if (Tally(executable, 0) != thread) return Fail(error, NPUKIT_INTERNAL, "no current context");
      return SoundApi().execute(executable, args, error);
    };
  }},
  // The compiler has no count of its users. The next `open` starts it again.
  {.name = "close_shuts_down_the_shared_compiler", .patch = [](NpukitDeviceApi& api) {
    static std::atomic<bool> running = false;
    api.open = [](auto... args) { running = true; return SoundApi().open(args...); };
    api.close = [](auto* device) { running = false; SoundApi().close(device); };
    api.compile = [](auto* device, auto* graph, auto** executable, auto* error) {
      if (!running) return Fail(error, NPUKIT_INTERNAL, "the compiler is shut down");
      return SoundApi().compile(device, graph, executable, error);
    };
  }},
};
// clang-format on

}  // namespace

std::span<const Variant> FirstBlindFaults() { return kFaults; }

}  // namespace npukit::conformance
