#include "sdk/runtime/signature_check.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/str_replace.h"
#include "sdk/base/status.h"
#include "sdk/runtime/cache_geometry.h"
#include "sdk/runtime/prefill_graphs.h"
#include "sdk/runtime/serving_graphs.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

using signature::kCrossCache;
using signature::kFullCache;
using signature::kWindowCache;
using Types = std::map<std::string, TensorType, std::less<>>;

// In an expected shape, it stands for any size.
constexpr int64_t kAny = -1;

Types InputsOf(const Graph& graph) {
  Types inputs;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::kInput) inputs[node.name] = node.type;
  }
  return inputs;
}

Types OutputsOf(const Graph& graph) {
  Types outputs;
  for (const Output& output : graph.outputs) outputs[output.name] = graph.type(output.value);
  return outputs;
}

// Zero if there is no such tensor or axis.
int64_t SizeIn(const Types& types, std::string_view name, int64_t axis) {
  const auto found = types.find(name);
  return found == types.end() || axis >= found->second.rank() ? 0 : found->second.dim(axis);
}

// Passes over a name that is absent.
absl::Status Expect(const Types& types, std::string_view name, const TensorType& expected) {
  const auto found = types.find(name);
  if (found == types.end()) return absl::OkStatus();
  const auto fits = [](int64_t size, int64_t wanted) { return wanted == kAny || size == wanted; };
  const TensorType& type = found->second;
  if (type.dtype == expected.dtype && std::ranges::equal(type.shape, expected.shape, fits)) {
    return absl::OkStatus();
  }
  return InvalidArgument("`", name, "` is ", ToString(type), ", not ",
                         absl::StrReplaceAll(ToString(expected), {{"-1", "any"}}));
}

absl::StatusOr<const Graph*> Find(const Module& module, std::string_view name) {
  const Graph* const graph = module.FindGraph(name);
  if (graph == nullptr) return InvalidArgument("graph ", name, " is missing");
  return graph;
}

// Holds each graph of a decoder to what its first decode graph says.
class DecoderCheck {
 public:
  DecoderCheck(const Package& package, const Graph& first)
      : package_(package),
        options_(package.options),
        inputs_(InputsOf(first)),
        outputs_(OutputsOf(first)),
        width_(SizeIn(inputs_, signature::kEmbeddings, 2)),
        ring_(SizeIn(inputs_, signature::BlockTable(kWindowCache), 1)) {}

  absl::Status Run() const {
    const Module& decoder = package_.decoder;
    for (const int64_t rows : options_.decoder_batch_sizes) {
      NPUKIT_ASSIGN_OR_RETURN(const Graph* graph, Find(decoder, signature::Decode(rows)));
      NPUKIT_RETURN_IF_ERROR(
          WithContext(CheckStep(*graph, rows, 1, OutputsFor(rows, 1)), graph->name));
    }
    NPUKIT_RETURN_IF_ERROR(CheckPrefills());
    for (const int64_t rows : options_.decoder_batch_sizes)
      NPUKIT_RETURN_IF_ERROR(CheckServingGraphs(rows));
    const Graph* const cross = decoder.FindGraph(signature::kCrossKv);
    const Types given = cross == nullptr ? Types() : InputsOf(*cross);
    if (SizeIn(given, signature::kEncoderStates, 1) != options_.enc_max_seq_len) {
      return InvalidArgument("no graph takes `enc_max_seq_len` states of an encoder");
    }
    const auto table = decoder.weights.find(signature::kHostTokenTable);
    if (table != decoder.weights.end() && !FitsEmbeddings(table->second.type.shape)) {
      return InvalidArgument(table->first, " is ", ToString(table->second.type));
    }
    return absl::OkStatus();
  }

 private:
  // A row of the host's token table is the first of the equal parts of an embedding.
  bool FitsEmbeddings(const Shape& table) const {
    return table.size() == 2 && table[0] == package_.facts.vocab_size && table[1] > 0 &&
           table[1] <= width_ && width_ % table[1] == 0;
  }

  absl::Status CheckPrefills() const {
    const Module& decoder = package_.decoder;
    std::vector<std::string> names;
    for (const int64_t size : ChunkSizes(options_)) names.push_back(PrefillName(options_, size));
    names.emplace_back(signature::kImagePrefill);
    int64_t smaller = 0;
    for (const std::string& name : names) {
      const Graph* const graph = decoder.FindGraph(name);
      if (graph == nullptr) continue;
      const int64_t tokens =
          SizeIn(InputsOf(*graph), width_ > 0 ? signature::kEmbeddings : signature::kIds, 1);
      Types outputs = OutputsFor(1, tokens);
      if (options_.all_logits)
        outputs[std::string(signature::kLogits)].shape = {1, tokens, package_.facts.vocab_size};
      NPUKIT_RETURN_IF_ERROR(WithContext(CheckStep(*graph, 1, tokens, outputs), name));
      if (tokens <= smaller) return InvalidArgument("`prefill_chunk_sizes` must rise");
      smaller = tokens;
      const Graph* const headless = decoder.FindGraph(signature::FillCache(tokens));
      if (headless == nullptr) continue;
      if (options_.all_logits || options_.output == DecoderOutput::kHiddenStates)
        return InvalidArgument(headless->name, " would leave outputs out");
      const Types unread = {{std::string(signature::kHeadInput), {DType::kF32, {1, 1, kAny}}}};
      NPUKIT_RETURN_IF_ERROR(WithContext(CheckStep(*headless, 1, tokens, unread), headless->name));
    }
    return absl::OkStatus();
  }

  absl::Status CheckServingGraphs(int64_t rows) const {
    for (const int64_t chunk : ChunkSizes(options_)) {
      const Graph* const graph = package_.decoder.FindGraph(signature::Mixed(rows, chunk));
      if (graph == nullptr) continue;
      NPUKIT_ASSIGN_OR_RETURN(
          const MixedSignature parts,
          WithContext(MixedSignature::Split(InputsOf(*graph), rows, chunk), graph->name));
      absl::Status status = CheckInputs(*graph, parts.decode, rows, 1);
      status.Update(CheckInputs(*graph, parts.chunk, 1, chunk));
      status.Update(CheckOutputs(*graph, OutputsFor(rows + 1, 1)));
      NPUKIT_RETURN_IF_ERROR(WithContext(status, graph->name));
    }
    if (options_.speculative_tokens == 0) return absl::OkStatus();
    NPUKIT_ASSIGN_OR_RETURN(const Graph* graph, Find(package_.decoder, signature::Verify(rows)));
    const int64_t tokens = options_.speculative_tokens + 1;
    const Types logits = {{std::string(signature::kLogits),
                           {DType::kF32, {rows, tokens, package_.facts.vocab_size}}}};
    return WithContext(CheckStep(*graph, rows, tokens, logits), graph->name);
  }

  absl::Status CheckStep(const Graph& graph, int64_t rows, int64_t tokens,
                         const Types& outputs) const {
    NPUKIT_RETURN_IF_ERROR(CheckInputs(graph, InputsOf(graph), rows, tokens));
    return CheckOutputs(graph, outputs);
  }

  absl::Status CheckInputs(const Graph& graph, const Types& inputs, int64_t rows,
                           int64_t tokens) const {
    const std::string_view main = width_ > 0 ? signature::kEmbeddings : signature::kIds;
    if (!inputs.contains(main)) return InvalidArgument("`", main, "` is missing");
    const CacheGeometry geometry{.block_size = options_.kvcache_block_size};
    std::vector<std::pair<std::string, Shape>> indices = {
        {std::string(signature::kIds), {rows, tokens}},
        {std::string(signature::kPositions), {rows, tokens}},
        {std::string(signature::kRopeLengths), {rows}},
        {std::string(signature::kAdapters), {rows}},
        {std::string(signature::kLastIndex), {rows}},
        {std::string(signature::kLive), {rows, tokens}},
        {std::string(signature::kSources), {rows}},
        {std::string(signature::kTargets), {rows}},
        {std::string(signature::kLengths), {rows}},
        {std::string(signature::kVisible), {rows, tokens}},
        {std::string(signature::kHistorySlots), {rows, kAny}},
        {signature::BlockTable(kFullCache), {rows, geometry.Covering(options_.max_seq_len)}},
        {signature::BlockTable(kWindowCache), {rows, ring_}},
        {signature::BlockTable(kCrossCache), {rows, 1}}};
    for (const std::string_view cache : {kFullCache, kWindowCache, kCrossCache}) {
      indices.push_back({signature::Slots(cache), {rows, tokens}});
      indices.push_back({signature::Spans(cache), {rows, tokens, 2}});
    }
    for (int64_t axis = 0; inputs.contains(signature::AxisPositions(axis)); ++axis)
      indices.push_back({signature::AxisPositions(axis), {rows, tokens}});
    for (const auto& [name, shape] : indices) {
      NPUKIT_RETURN_IF_ERROR(Expect(inputs, name, {DType::kI32, shape}));
    }
    NPUKIT_RETURN_IF_ERROR(
        Expect(inputs, signature::kEmbeddings, {DType::kF32, {rows, tokens, width_}}));
    return CheckPools(graph, inputs);
  }

  absl::Status CheckPools(const Graph& graph, const Types& inputs) const {
    if (ring_ > INT32_MAX || (ring_ > 0 && options_.sliding_window < 1)) {
      return InvalidArgument("its window does not fit `sliding_window`");
    }
    for (const auto& [cache, blocks] : {std::pair(kFullCache, options_.kvcache_num_blocks),
                                        {kWindowCache, options_.batch_size * ring_},
                                        {kCrossCache, options_.batch_size},
                                        {signature::kRecurrentCache, options_.batch_size}}) {
      const std::string table = cache == signature::kRecurrentCache
                                    ? std::string(signature::kTargets)
                                    : signature::BlockTable(cache);
      bool has_pool = false;
      for (const Node& node : graph.nodes) {
        if (node.op != Op::kState || !node.name.starts_with(cache)) continue;
        has_pool = true;
        if (node.type.rank() > 0 && node.type.dim(0) == blocks) continue;
        return InvalidArgument(node.name, " is ", ToString(node.type), ", not ", blocks, " blocks");
      }
      if (has_pool != inputs.contains(table)) {
        return InvalidArgument("`", table, "` and its pool go together");
      }
    }
    return absl::OkStatus();
  }

  Types OutputsFor(int64_t rows, int64_t tokens) const {
    Types expected;
    if (options_.output == DecoderOutput::kHiddenStates) {
      const int64_t hidden = SizeIn(outputs_, signature::kHiddenStates, 2);
      expected[std::string(signature::kHiddenStates)].shape = {rows, tokens, hidden};
    } else {
      expected[std::string(signature::kLogits)].shape = {rows, package_.facts.vocab_size};
    }
    if (options_.token_timestamps) {
      expected[std::string(signature::kCrossAttention)].shape = {
          rows, SizeIn(outputs_, signature::kCrossAttention, 1), options_.enc_max_seq_len};
    }
    return expected;
  }

  static absl::Status CheckOutputs(const Graph& graph, const Types& expected) {
    Types outputs = OutputsOf(graph);
    if (graph.name == signature::kPrefill) {
      // Calibration adds these for a run of its own: see sdk/compiler/hessians.h.
      std::erase_if(outputs, [](const auto& output) {
        return output.first.starts_with("probe.") && output.second.rank() == 4 &&
               output.second.dim(0) == 1;
      });
    }
    for (const auto& [name, type] : expected) {
      if (!outputs.contains(name)) return InvalidArgument("the output `", name, "` is missing");
      NPUKIT_RETURN_IF_ERROR(Expect(outputs, name, type));
    }
    return outputs.size() == expected.size() ? absl::OkStatus()
                                             : InvalidArgument("it has an unknown output");
  }

  const Package& package_;
  const CompileOptions& options_;
  Types inputs_;
  Types outputs_;
  int64_t width_;
  int64_t ring_;
};

// `length` is what the decoder attends to, or zero.
absl::Status CheckEncoder(const Module& encoder, int64_t length) {
  NPUKIT_ASSIGN_OR_RETURN(const Graph* graph, Find(encoder, signature::kEncode));
  Types inputs = InputsOf(*graph);
  inputs.erase(std::string(signature::kEncoderSpans));
  inputs.erase(std::string(signature::kAdapters));
  const Types outputs = OutputsOf(*graph);
  if (length == 0 && inputs.contains(signature::kPatches)) return absl::OkStatus();
  if (encoder.graphs.size() != 1 || inputs.size() != 1 || outputs.size() != 1) {
    return InvalidArgument("the encoder must be one graph with one input and one output");
  }
  const auto& [name, type] = *inputs.begin();
  TensorType expected{DType::kF32, Shape(std::max<int64_t>(type.rank(), 2), kAny)};
  expected.shape[0] = 1;
  if (name == signature::kIds) expected = {DType::kI32, {1, length}};
  NPUKIT_RETURN_IF_ERROR(Expect(inputs, name, expected));
  return Expect(outputs, outputs.begin()->first,
                {DType::kF32, {1, length > 0 ? length : kAny, kAny}});
}

absl::Status Check(const Package& package) {
  if (package.program.has_value()) return Find(*package.program, kProgramGraph).status();
  const CompileOptions& options = package.options;
  const std::vector<int64_t>& buckets = options.decoder_batch_sizes;
  if (buckets.empty() || !std::ranges::is_sorted(buckets) || buckets.back() != options.batch_size) {
    return InvalidArgument("`decoder_batch_sizes` must rise to `batch_size`");
  }
  for (const int64_t size : {options.max_seq_len, options.kvcache_block_size,
                             package.facts.vocab_size, package.facts.position_limit}) {
    if (size < 1 || size > INT32_MAX) return InvalidArgument("one of its sizes is ", size);
  }
  NPUKIT_ASSIGN_OR_RETURN(const Graph* first, Find(package.decoder, signature::Decode(buckets[0])));
  NPUKIT_RETURN_IF_ERROR(DecoderCheck(package, *first).Run());
  return package.encoder.has_value() ? CheckEncoder(*package.encoder, options.enc_max_seq_len)
                                     : absl::OkStatus();
}

}  // namespace

absl::Status CheckSignatures(const Package& package) {
  absl::Status status = Check(package);
  if (status.ok()) return status;
  return absl::DataLossError(absl::StrCat(
      "the package's options do not match its graphs: ", status.message(), "; compile it again"));
}

}  // namespace npukit
