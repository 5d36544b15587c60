#include "sdk/runtime/decoder.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <string>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/runtime/signature_check.h"
#include "sdk/runtime/step_inputs.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

// One more than the highest position that RoPE sees. `tokens` has its positions filled in.
int32_t RopeLength(const Tokens& tokens) {
  if (tokens.axis_positions.empty()) return std::ranges::max(tokens.positions) + 1;
  int32_t highest = 0;
  for (const std::vector<int32_t>& axis : tokens.axis_positions)
    highest = std::max(highest, std::ranges::max(axis));
  return highest + 1;
}

absl::Status CheckTable(std::string_view name, std::span<const int32_t> table, int64_t needed,
                        int64_t pool) {
  if (std::ssize(table) < needed) {
    return InvalidArgument("`", name, "` has ", table.size(), " blocks, and the sequence needs ",
                           needed);
  }
  for (const int32_t block : table.first(needed)) {
    if (block < 0 || block >= pool) {
      return InvalidArgument("`", name, "` names block ", block, ", and the pool has ", pool);
    }
  }
  return absl::OkStatus();
}

}  // namespace

Decoder::Decoder(LoadedModule module, const Package& package)
    : module_(std::move(module)),
      facts_(package.facts),
      geometry_{.slots = package.options.batch_size,
                .max_seq_len = package.options.max_seq_len,
                .block_size = package.options.kvcache_block_size},
      adapters_(std::ssize(package.options.lora_adapters)),
      buckets_(package.options.decoder_batch_sizes),
      prefills_(package) {}

absl::StatusOr<Decoder> Decoder::Load(const Package& package, const Device& device) {
  if (package.program.has_value()) return InvalidArgument("the package has no decoder");
  NPUKIT_RETURN_IF_ERROR(CheckSignatures(package));
  NPUKIT_ASSIGN_OR_RETURN(LoadedModule module, LoadedModule::Load(package.decoder, device));
  Decoder decoder(std::move(module), package);
  NPUKIT_RETURN_IF_ERROR(decoder.ReadSignatures(package));
  return decoder;
}

absl::Status Decoder::ReadSignatures(const Package& package) {
  // The size of an axis of an input, or 0 if the graph does not take it.
  const auto size = [&](std::string_view graph, std::string_view input, size_t axis) -> int64_t {
    const LoadedModule::Signature* inputs = module_.inputs(graph);
    if (inputs == nullptr) return 0;
    const auto found = inputs->find(input);
    return found == inputs->end() || axis >= found->second.shape.size() ? 0
                                                                        : found->second.shape[axis];
  };
  const std::string decode = signature::Decode(buckets_.front());
  if (size(decode, signature::BlockTable(signature::kFullCache), 1) > 0) {
    geometry_.num_blocks = package.options.kvcache_num_blocks;
  }
  geometry_.ring_blocks = size(decode, signature::BlockTable(signature::kWindowCache), 1);
  geometry_.window = geometry_.ring_blocks > 0 ? package.options.sliding_window : 0;
  geometry_.encoder_length = size(signature::kCrossKv, signature::kEncoderStates, 1);
  geometry_.recurrent = size(decode, signature::kTargets, 0) > 0;
  embedding_width_ = size(decode, signature::kEmbeddings, 2);
  while (size(decode, signature::AxisPositions(position_axes_), 0) > 0) ++position_axes_;

  const auto table = package.decoder.weights.find(signature::kHostTokenTable);
  if (table != package.decoder.weights.end() && table->second.load) {
    NPUKIT_ASSIGN_OR_RETURN(host_table_, table->second.Materialize());
  }
  return absl::OkStatus();
}

absl::Status Decoder::CheckEmbeddings(const Tokens& tokens) const {
  const int64_t embedded = std::ranges::count(tokens.ids, kEmbeddedToken);
  if (embedded == 0) return absl::OkStatus();
  if (tokens.embeddings.elements() == 0) {
    return InvalidArgument("token id -1 is outside the vocabulary of ", facts_.vocab_size);
  }
  if (embedding_width_ == 0) {
    return InvalidArgument("this model takes token ids; compile it with use_inputs_embeds");
  }
  const TensorType expected{DType::kF32, {embedded, embedding_width_}};
  if (tokens.embeddings.type() == expected) return absl::OkStatus();
  return InvalidArgument("the embeddings are ", ToString(tokens.embeddings.type()), ", not ",
                         ToString(expected));
}

absl::Status Decoder::CheckPositions(const CacheView& cache, const Tokens& tokens) const {
  const auto check_range = [&](int64_t first, int64_t last) {
    if (first >= 0 && last < facts_.position_limit) return absl::OkStatus();
    return InvalidArgument("position id ", first < 0 ? first : last, " is outside the model's ",
                           facts_.position_limit, " positions");
  };
  const int64_t axes = std::ssize(tokens.axis_positions);
  if (axes > 0 && axes != position_axes_) {
    return InvalidArgument(
        "the position ids have ", axes, " axes, and this model takes ",
        position_axes_ > 0 ? absl::StrCat(position_axes_) : "one number for each token");
  }
  for (const std::vector<int32_t>& axis : tokens.axis_positions) {
    if (axis.size() != tokens.ids.size())
      return InvalidArgument("there are ", tokens.size(), " tokens but ", axis.size(),
                             " positions on an axis");
    NPUKIT_RETURN_IF_ERROR(check_range(std::ranges::min(axis), std::ranges::max(axis)));
  }
  if (!tokens.positions.empty())
    return check_range(std::ranges::min(tokens.positions), std::ranges::max(tokens.positions));
  const int64_t next = cache.length + cache.position_offset;
  return axes > 0 ? absl::OkStatus() : check_range(next, next + tokens.Visible() - 1);
}

absl::Status Decoder::CheckTokens(const CacheView& cache, const Tokens& tokens) const {
  if (tokens.ids.empty()) return InvalidArgument("the prompt has no tokens");
  for (const auto* list : {&tokens.positions, &tokens.mask}) {
    if (!list->empty() && list->size() != tokens.ids.size()) {
      return InvalidArgument("there are ", tokens.size(), " tokens but ", list->size(),
                             " positions or mask entries");
    }
  }
  const int64_t total = cache.length + std::ssize(cache.masked) + tokens.size();
  if (cache.length < 0 || total > geometry_.max_seq_len) {
    return absl::OutOfRangeError(absl::StrCat("the prompt is too long: it has ", total,
                                              " tokens and max_seq_len is ", geometry_.max_seq_len,
                                              "; shorten it or raise max_seq_len"));
  }
  for (const int32_t id : tokens.ids) {
    if (id < kEmbeddedToken || id >= facts_.vocab_size) {
      return InvalidArgument("token id ", id, " is outside the vocabulary of ", facts_.vocab_size);
    }
  }
  NPUKIT_RETURN_IF_ERROR(CheckEmbeddings(tokens));
  NPUKIT_RETURN_IF_ERROR(CheckPositions(cache, tokens));
  int64_t previous_end = 0;
  for (const auto& [begin, end] : tokens.bidirectional) {
    if (begin < previous_end || end <= begin || end > tokens.size() ||
        end - begin > prefills_.widest()) {
      return InvalidArgument("tokens ", begin, " to ", end,
                             " attend both ways; such runs must be in order and of at most ",
                             prefills_.widest(), " tokens (prefill_chunk_size)");
    }
    previous_end = end;
  }
  if (cache.adapter < 0 || cache.adapter > adapters_) {
    return InvalidArgument("adapter id ", cache.adapter, " is not from 0 to ", adapters_);
  }
  return absl::OkStatus();
}

absl::Status Decoder::CheckBlocks(const CacheView& cache, const Tokens& tokens) const {
  const int64_t length = cache.length + tokens.Visible();
  NPUKIT_RETURN_IF_ERROR(
      CheckTable("blocks", cache.blocks, geometry_.BlocksFor(length), geometry_.num_blocks));
  NPUKIT_RETURN_IF_ERROR(CheckTable("window_blocks", cache.window_blocks,
                                    geometry_.WindowBlocksFor(length),
                                    geometry_.num_window_blocks()));
  if (geometry_.recurrent && (cache.state_slot < 0 || cache.state_slot >= geometry_.slots)) {
    return InvalidArgument("`state_slot` is ", cache.state_slot,
                           "; this model's recurrent layers need one from 0 to ",
                           geometry_.slots - 1);
  }
  const auto [begin, end] = cache.encoder_range;
  if (geometry_.encoder_length > 0 &&
      (cache.encoder_slot < 0 || cache.encoder_slot >= geometry_.slots || begin < 0 ||
       end <= begin || end > geometry_.encoder_length)) {
    return InvalidArgument("the sequence needs an encoder slot, and a range of it to attend to");
  }
  return absl::OkStatus();
}

Tokens Decoder::Complete(const CacheView& cache, Tokens tokens) const {
  if (tokens.positions.empty()) {
    int64_t position = cache.length + cache.position_offset - 1;
    for (int64_t t = 0; t < tokens.size(); ++t) {
      if (tokens.mask.empty() || tokens.mask[t] != 0) {
        if (tokens.axis_positions.empty()) ++position;
        for (const std::vector<int32_t>& axis : tokens.axis_positions)
          position = std::max<int64_t>(position, axis[t]);
      }
      tokens.positions.push_back(static_cast<int32_t>(std::max<int64_t>(position, 0)));
    }
  }
  if (tokens.axis_positions.empty()) tokens.axis_positions.assign(position_axes_, tokens.positions);
  if (host_table_.elements() == 0) return tokens;
  std::vector<float> rows;
  int64_t given = 0;
  for (int32_t& id : tokens.ids) {
    const bool embedded = id == kEmbeddedToken;
    for (const float value :
         (embedded ? tokens.embeddings.Row(given++) : host_table_.Row(id)).ToFloats()) {
      rows.push_back(embedded ? value : static_cast<float>(value * facts_.embedding_scale));
    }
    // An image's features may have further parts, for later layers. Those of text are zeros.
    rows.resize(rows.size() + (embedded ? 0 : embedding_width_ - host_table_.dim(1)));
    id = kEmbeddedToken;
  }
  tokens.embeddings = Tensor::FromFloats({tokens.size(), embedding_width_}, rows);
  return tokens;
}

absl::StatusOr<TensorMap> Decoder::Prefill(CacheView& cache, const Tokens& tokens) {
  NPUKIT_RETURN_IF_ERROR(CheckTokens(cache, tokens));
  NPUKIT_RETURN_IF_ERROR(CheckBlocks(cache, tokens));
  const Tokens all = Complete(cache, tokens);
  const int32_t rope_length = RopeLength(all);
  TensorMap outputs;
  // Of the output that has a row for each token, if there is one.
  std::vector<Tensor> chunks;
  const auto is_by_token = [](const std::string& name, const Tensor& tensor) {
    return name == signature::kHiddenStates || (name == signature::kLogits && tensor.rank() == 3);
  };
  for (int64_t begin = 0, end = 0; begin < all.size(); begin = end) {
    const Chunk chunk = prefills_.Next(begin, all.size(), all.bidirectional);
    end = chunk.end;
    const std::string& graph = end < all.size() ? chunk.graph->headless_name : chunk.graph->name;
    StepInputs inputs(*module_.inputs(graph), geometry_);
    inputs.Place(0, all.Sub(begin, end), rope_length, cache);
    if (graph != chunk.graph->name) {
      NPUKIT_RETURN_IF_ERROR(module_.Execute(graph, inputs.tensors()));
      continue;
    }
    NPUKIT_ASSIGN_OR_RETURN(outputs, module_.Run(graph, inputs.tensors()));
    for (const auto& [name, tensor] : outputs) {
      if (is_by_token(name, tensor)) chunks.push_back(tensor.Row(0).Rows(0, end - begin));
    }
  }
  for (auto& [name, tensor] : outputs) {
    tensor = is_by_token(name, tensor) ? Concat(chunks, 0) : tensor.Row(0);
  }
  return outputs;
}

absl::StatusOr<TensorMap> Decoder::Decode(std::span<CacheView* const> caches,
                                          std::span<const Tokens> tokens) {
  const int64_t rows = std::ssize(caches);
  const auto bucket = std::ranges::lower_bound(buckets_, rows);
  if (rows == 0 || bucket == buckets_.end() || tokens.size() != caches.size()) {
    return InvalidArgument("a decode step takes 1 to ", buckets_.back(),
                           " sequences and a token for each, not ", rows, " and ", tokens.size());
  }
  std::set<int32_t> state_slots;
  for (int64_t row = 0; row < rows; ++row) {
    if (tokens[row].size() != 1) return InvalidArgument("a decode step takes one token a sequence");
    NPUKIT_RETURN_IF_ERROR(CheckTokens(*caches[row], tokens[row]));
    NPUKIT_RETURN_IF_ERROR(CheckBlocks(*caches[row], tokens[row]));
    if (geometry_.recurrent && !state_slots.insert(caches[row]->state_slot).second)
      return InvalidArgument("two sequences have the `state_slot` ", caches[row]->state_slot);
  }
  const std::string graph = signature::Decode(*bucket);
  StepInputs inputs(*module_.inputs(graph), geometry_);
  for (int64_t row = 0; row < rows; ++row) {
    const Tokens token = Complete(*caches[row], tokens[row]);
    inputs.Place(row, token, RopeLength(token), *caches[row]);
  }
  NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, module_.Run(graph, inputs.tensors()));
  for (auto& [name, tensor] : outputs) tensor = tensor.Rows(0, rows);
  return outputs;
}

absl::Status Decoder::WriteEncoderSlot(int32_t slot, const Tensor& states, int32_t adapter) {
  const int64_t length = geometry_.encoder_length;
  if (length == 0) return InvalidArgument("this model has no cross-attention");
  if (slot < 0 || slot >= geometry_.slots || states.rank() != 2) {
    return InvalidArgument("the encoder's states must be [", length,
                           ",hidden], and their slot below ", geometry_.slots);
  }
  std::vector<int32_t> slots(length);
  std::iota(slots.begin(), slots.end(), slot * length);
  TensorMap inputs;
  inputs.emplace(signature::kEncoderStates, states.Reshaped({1, states.dim(0), states.dim(1)}));
  inputs.emplace(signature::Slots(signature::kCrossCache), Tensor::FromInts({1, length}, slots));
  if (module_.inputs(signature::kCrossKv)->contains(signature::kAdapters))
    inputs.emplace(signature::kAdapters, Tensor::FromInts({1}, {&adapter, 1}));
  return module_.Run(signature::kCrossKv, inputs).status();
}

absl::Status Decoder::CopyBlock(CacheKind kind, int32_t from, int32_t to) {
  const auto [prefix, blocks] =
      kind == CacheKind::kFull ? std::pair(signature::kFullCache, geometry_.num_blocks)
      : kind == CacheKind::kWindow
          ? std::pair(signature::kWindowCache, geometry_.num_window_blocks())
          : std::pair(signature::kRecurrentCache, geometry_.slots);
  NPUKIT_RETURN_IF_ERROR(CheckTable("CopyBlock", std::array{from, to}, 2, blocks));
  return from == to ? absl::OkStatus() : module_.CopyStateEntry(prefix, from, to);
}

}  // namespace npukit
