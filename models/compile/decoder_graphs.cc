#include "models/compile/decoder_graphs.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "models/blocks/attention.h"
#include "models/blocks/stack_builder.h"
#include "models/checkpoint/quantized_checkpoint.h"
#include "models/compile/resolve_options.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/compiler/compiler.h"
#include "sdk/runtime/prefill_graphs.h"
#include "sdk/runtime/serving_graphs.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

absl::StatusOr<std::vector<std::pair<int64_t, int64_t>>> ReadAlignmentHeads(
    const Checkpoint& checkpoint, const LayerStack& stack) {
  NPUKIT_ASSIGN_OR_RETURN(
      const Settings generation,
      Settings::LoadOptional(JoinPath(checkpoint.folder(), "generation_config.json")));
  std::vector<std::pair<int64_t, int64_t>> heads;
  for (const Json& pair : generation.json()["alignment_heads"].items()) {
    const auto [layer, head] = heads.emplace_back(pair.at(0).as_int(), pair.at(1).as_int());
    if (pair.size() != 2 || layer < 0 || layer >= std::ssize(stack.layers) || head < 0 ||
        head >= stack.layers[layer].cross_attention.As<CrossAttention>().attention.heads) {
      generation.Reject("alignment_heads", "each entry must be a [layer, head] of the decoder");
    }
  }
  if (heads.empty()) generation.Reject("alignment_heads", "token timestamps need it");
  NPUKIT_RETURN_IF_ERROR(generation.status());
  return heads;
}

constexpr int64_t kMaxSpeculativeTokens = 16;

// The tokens of each row that a graph gives logits for.
enum class LogitsFor : uint8_t { kNone, kLast, kAll };

class DecoderBuilder {
 public:
  DecoderBuilder(const NetworkSources& sources, const ModelSpec& spec, ModelKind kind,
                 const CompileOptions& options)
      : sources_(sources),
        spec_(spec),
        kind_(kind),
        options_(options),
        stack_options_{.cache = PlanCaches(options, spec),
                       .partition = options.kvcache_partition_len,
                       .cache_type = options.kv_precision == KvPrecision::kFp8 ? DType::kF8E4M3
                                                                               : DType::kF32} {}

  absl::StatusOr<std::vector<Graph>> Build() {
    std::vector<Graph> graphs;
    if (options_.use_inputs_embeds &&
        std::ranges::any_of(spec_.decoder.Traits(), &BlockTraits::needs_ids))
      return Unsupported(
          "`use_inputs_embeds` is set, but this model's layers look up the token ids");
    if (options_.all_logits &&
        (options_.enc_max_seq_len > 0 || options_.output != DecoderOutput::kLogits))
      return InvalidArgument(
          "`all_logits` is for the logits of a model that has no cross-attention");
    if (options_.token_timestamps) {
      NPUKIT_ASSIGN_OR_RETURN(stack_options_.alignment_heads,
                              ReadAlignmentHeads(sources_.checkpoint, spec_.decoder));
    }
    // After an encoder, a decoder starts from a few tokens, and the decode graph takes them.
    if (options_.enc_max_seq_len > 0) {
      NPUKIT_ASSIGN_OR_RETURN(graphs.emplace_back(), CrossKv());
    } else {
      NPUKIT_RETURN_IF_ERROR(AddPrefills(graphs));
    }
    for (const int64_t rows : options_.decoder_batch_sizes) {
      NPUKIT_ASSIGN_OR_RETURN(graphs.emplace_back(),
                              Step(signature::Decode(rows), rows, 1, LogitsFor::kLast));
    }
    if (options_.mixed_steps) NPUKIT_RETURN_IF_ERROR(AddMixedSteps(graphs));
    if (options_.speculative_tokens > 0) NPUKIT_RETURN_IF_ERROR(AddVerifiers(graphs));
    return graphs;
  }

 private:
  absl::Status AddPrefills(std::vector<Graph>& graphs) const {
    const LogitsFor logits = options_.all_logits ? LogitsFor::kAll : LogitsFor::kLast;
    const bool can_skip_head = !options_.all_logits && options_.output == DecoderOutput::kLogits;
    const std::vector<int64_t> sizes = ChunkSizes(options_);
    for (const int64_t size : sizes | std::views::reverse) {
      NPUKIT_ASSIGN_OR_RETURN(graphs.emplace_back(),
                              Step(PrefillName(options_, size), 1, size, logits));
      if (!can_skip_head || size >= options_.max_seq_len) continue;
      NPUKIT_ASSIGN_OR_RETURN(graphs.emplace_back(),
                              Step(signature::FillCache(size), 1, size, LogitsFor::kNone));
    }
    if (spec_.bidirectional_tokens > options_.prefill_chunk_size) {
      NPUKIT_ASSIGN_OR_RETURN(graphs.emplace_back(), Step(signature::kImagePrefill, 1,
                                                          spec_.bidirectional_tokens, logits));
    }
    return absl::OkStatus();
  }

  // A model that cannot mix gets none, and its steps take a run for each part.
  absl::Status AddMixedSteps(std::vector<Graph>& graphs) const {
    if (options_.output != DecoderOutput::kLogits || !WhyNoMixedSteps(graphs.back()).empty())
      return absl::OkStatus();
    for (const int64_t chunk : ChunkSizes(options_)) {
      for (const int64_t rows : options_.decoder_batch_sizes | std::views::reverse) {
        NPUKIT_ASSIGN_OR_RETURN(
            graphs.emplace_back(),
            Step(signature::Mixed(rows, chunk), rows + chunk, 1, LogitsFor::kLast, chunk));
        // Beside the chunk so few rows cost little, even as padding.
        if (8 * rows <= chunk) break;
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddVerifiers(std::vector<Graph>& graphs) const {
    const int64_t tokens = options_.speculative_tokens + 1;
    std::string_view obstacle = WhyNoSpeculation(graphs.back());
    if (options_.output != DecoderOutput::kLogits) obstacle = "the model has no head";
    if (!obstacle.empty()) return Unsupported("`speculative_tokens` is set, but ", obstacle);
    // A window's ring has room for one chunk beyond the window, which rejected tokens may spoil.
    const int64_t most = std::min(kMaxSpeculativeTokens, options_.prefill_chunk_size - 1);
    if (options_.speculative_tokens > most) {
      return InvalidArgument("`speculative_tokens` is ", options_.speculative_tokens,
                             "; it must be at most ", kMaxSpeculativeTokens,
                             ", and below prefill_chunk_size");
    }
    for (const int64_t rows : options_.decoder_batch_sizes) {
      NPUKIT_ASSIGN_OR_RETURN(graphs.emplace_back(),
                              Step(signature::Verify(rows), rows, tokens, LogitsFor::kAll));
    }
    return absl::OkStatus();
  }

  StackBuilder Stack(Network& net, int64_t rows, int64_t tokens, int64_t chunk_rows = 0) const {
    StackOptions options = stack_options_;
    options.chunk_rows = chunk_rows;
    options.rows = rows;
    options.tokens = tokens;
    return {net, spec_.decoder, std::move(options)};
  }

  absl::StatusOr<Graph> CrossKv() const {
    Network net(std::string(signature::kCrossKv), sources_);
    const int64_t length = options_.enc_max_seq_len;
    const ValueId states =
        net.Input(signature::kEncoderStates, {DType::kF32, {1, length, spec_.decoder.hidden}});
    const ValueId encoded = net.Cast(states, StorageType(options_.decoder.precision));
    StackBuilder stack = Stack(net, 1, length);
    for (int64_t i = 0; i < std::ssize(spec_.decoder.layers); ++i) {
      stack.context().set_layer(i);
      spec_.decoder.layers[i].cross_attention.As<CrossAttention>().WriteCache(stack.context(),
                                                                              encoded);
    }
    return std::move(net).Finish();
  }

  absl::StatusOr<Graph> Step(std::string_view name, int64_t rows, int64_t tokens, LogitsFor logits,
                             int64_t chunk_rows = 0) const {
    Network net(std::string(name), sources_);
    StackBuilder stack = Stack(net, rows, tokens, chunk_rows);
    ValueId x = options_.use_inputs_embeds
                    ? kNoValue
                    : stack.LookUp(net.Indices(signature::kIds, {rows, tokens}));
    std::vector<ValueId> additions;
    if (options_.use_inputs_embeds || kind_ == ModelKind::kImageText) {
      const int64_t hidden = spec_.decoder.hidden;
      const int64_t parts = 1 + spec_.decoder.deepstack_layers;
      ValueId given =
          net.Input(signature::kEmbeddings, {DType::kF32, {rows, tokens, parts * hidden}});
      for (int64_t part = 1; part < parts; ++part)
        additions.push_back(net.Slice(given, 2, part * hidden, hidden));
      if (parts > 1) given = net.Slice(given, 2, 0, hidden);
      x = options_.use_inputs_embeds ? given : net.Sum(x, given);
    }
    x = stack.Run(x, additions);
    if (chunk_rows > 0) {
      net.SetLabel("head");
      x = net.Add(Op::kGather, {x, net.Indices(signature::kLastIndex, {rows - chunk_rows + 1})});
    }
    if (options_.output == DecoderOutput::kHiddenStates) {
      net.AddOutput(signature::kHiddenStates, x);
    } else if (logits == LogitsFor::kAll) {
      net.AddOutput(signature::kLogits, Logits(net, x));
    } else if (logits == LogitsFor::kNone) {
      net.AddOutput(signature::kHeadInput, LastTokens(net, x));
    } else {
      const ValueId last = Logits(net, LastTokens(net, x));
      net.AddOutput(signature::kLogits,
                    net.Reshape(last, {net.type(last).dim(0), net.type(last).dim(2)}));
    }
    if (!stack.context().alignments().empty()) {
      net.AddOutput(signature::kCrossAttention,
                    net.Add(Op::kConcat, stack.context().alignments(), {{"axis", int64_t{1}}}));
    }
    return std::move(net).Finish();
  }

  // One token of each row: in a prefill, the token that `last_index` names.
  static ValueId LastTokens(Network& net, ValueId x) {
    const TensorType type = net.type(x);
    if (type.dim(1) == 1) return x;
    net.SetLabel("head");
    return net.Add(Op::kGather, {net.Reshape(x, {type.dim(1), 1, type.dim(2)}),
                                 net.Indices(signature::kLastIndex, {1})});
  }

  ValueId Logits(Network& net, ValueId x) const {
    const Head& head = spec_.head;
    const LayerStack& stack = spec_.decoder;
    const int64_t vocab = stack.tokens.rows;
    net.SetLabel("head");
    // The logits stay in fp32: that costs little, and 16 bits would round the largest ones most.
    x = net.Pin(net.Project(net.Affine(x, head.scale),
                            {.name = head.name,
                             .inputs = stack.hidden,
                             .outputs = vocab,
                             .tied_to = head.tied ? stack.tokens.name : ""},
                            WeightRole::kHead));
    if (!head.bias.empty())
      x = net.Sum(x, net.Reshape(net.Pin(net.Stored(head.bias, {1, vocab}, {})), {vocab}));
    if (head.softcap > 0) {
      x = net.Affine(
          net.Pin(net.Activate(net.Pin(net.Affine(x, 1 / head.softcap)), Activation::kTanh)),
          head.softcap);
    }
    return x;
  }

  NetworkSources sources_;
  const ModelSpec& spec_;
  ModelKind kind_;
  const CompileOptions& options_;
  StackOptions stack_options_;
};

}  // namespace

absl::StatusOr<Module> BuildDecoder(const Checkpoint& checkpoint, ModelAdapters& adapters,
                                    const ModelSpec& spec, ModelKind kind,
                                    const CompileOptions& options) {
  Module module;
  const Precision precision = options.decoder.precision;
  NPUKIT_ASSIGN_OR_RETURN(const QuantizedCheckpoint quantized,
                          QuantizedCheckpoint::Open(checkpoint, options.decoder));
  const NetworkSources sources{checkpoint,
                               module.weights,
                               adapters.by_row(),
                               adapters.merged(),
                               precision == Precision::kFp16,
                               &quantized};
  NPUKIT_ASSIGN_OR_RETURN(module.graphs, DecoderBuilder(sources, spec, kind, options).Build());
  if (options.use_inputs_embeds) {
    const Table& table = spec.decoder.tokens;
    NPUKIT_ASSIGN_OR_RETURN(
        module.weights[std::string(signature::kHostTokenTable)],
        checkpoint.Get(table.name + ".weight",
                       {StorageType(precision), {table.rows, spec.decoder.hidden}},
                       {0, 1 / table.scale}));
  }
  return module;
}

}  // namespace npukit
