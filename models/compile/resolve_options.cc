#include "models/compile/resolve_options.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "models/compile/module_options.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr int64_t kDefaultBlockSize = 64;
constexpr int64_t kDefaultPartition = 1024;
constexpr int64_t kMaxChunkSize = 1 << 16;
constexpr size_t kMaxChunkSizes = 16;
constexpr int64_t kMaxSeqLen = 1 << 24;

// A relative bias grows with the square of the length.
constexpr int64_t kMaxRelativeLength = 1 << 14;

absl::Status ResolveBatch(CompileOptions& options, const Sizing& sizing) {
  std::vector<int64_t>& buckets = options.decoder_batch_sizes;
  const int64_t wanted = buckets.empty() ? std::clamp<int64_t>(sizing.batch_size, 1, kMaxBatchSize)
                                         : std::ranges::max(buckets);
  NPUKIT_RETURN_IF_ERROR(ResolveOption("batch_size", options.batch_size, wanted, 1, kMaxBatchSize));
  std::set<int64_t> sizes(buckets.begin(), buckets.end());
  sizes.insert(options.batch_size);
  if (*sizes.begin() < 1 || *sizes.rbegin() > options.batch_size) {
    return InvalidArgument("`decoder_batch_sizes` is ", ToString(buckets),
                           "; each must be from 1 to batch_size, ", options.batch_size);
  }
  buckets.assign(sizes.begin(), sizes.end());
  return absl::OkStatus();
}

absl::Status ResolveLength(CompileOptions& options, const Sizing& sizing, const ModelSpec& spec) {
  if (options.max_seq_len == 0 && sizing.seq_len == 0 && !spec.max_positions_is_stated) {
    return InvalidArgument(
        "config.json has neither `max_position_embeddings` nor `n_positions`; set max_seq_len");
  }
  // Inputs may stretch the default as far as the position encoding is made to go.
  const bool is_relative = !spec.decoder.relative_bias.table.name.empty();
  int64_t reach =
      is_relative ? std::max(spec.max_positions, kMaxRelativeLength) : spec.max_positions;
  for (const BlockTraits& block : spec.decoder.Traits()) reach = std::max(reach, block.reach);
  const int64_t most = !spec.decoder.positions.name.empty() ? spec.decoder.positions.rows
                       : is_relative                        ? kMaxRelativeLength
                                                            : kMaxSeqLen;
  return ResolveOption("max_seq_len", options.max_seq_len,
                       std::min(std::clamp(sizing.seq_len, spec.max_positions, reach), most), 1,
                       most);
}

absl::Status ResolveChunks(CompileOptions& options, const ModelSpec& spec) {
  std::vector<int64_t>& chunks = options.prefill_chunk_sizes;
  NPUKIT_RETURN_IF_ERROR(ResolveOption(
      "prefill_chunk_size", options.prefill_chunk_size,
      chunks.empty() ? spec.prefill_chunk_size
                     : std::clamp<int64_t>(std::ranges::max(chunks), 1, kMaxChunkSize),
      1, kMaxChunkSize));
  if (chunks.empty()) return absl::OkStatus();
  std::set<int64_t> sizes(chunks.begin(), chunks.end());
  sizes.insert(options.prefill_chunk_size);
  if (*sizes.begin() < 1 || *sizes.rbegin() > options.prefill_chunk_size ||
      sizes.size() > kMaxChunkSizes) {
    return InvalidArgument("`prefill_chunk_sizes` is ", ToString(chunks), "; it may have ",
                           kMaxChunkSizes, " sizes, each from 1 to prefill_chunk_size, ",
                           options.prefill_chunk_size);
  }
  chunks.assign(sizes.begin(), sizes.end());
  return absl::OkStatus();
}

absl::Status ResolveCache(CompileOptions& options, const ModelSpec& spec) {
  NPUKIT_RETURN_IF_ERROR(ResolveChunks(options, spec));
  NPUKIT_RETURN_IF_ERROR(ResolveOption("kvcache_block_size", options.kvcache_block_size,
                                       std::min(kDefaultBlockSize, options.max_seq_len), 1,
                                       kMaxSeqLen));
  // A token's place in the pool, block * block size + offset, must fit 32 bits.
  const int64_t most = Settings::kMaxSize / options.kvcache_block_size;
  const int64_t all =
      options.batch_size *
      CacheGeometry{.block_size = options.kvcache_block_size}.Covering(options.max_seq_len);
  NPUKIT_RETURN_IF_ERROR(ResolveOption("kvcache_num_blocks", options.kvcache_num_blocks,
                                       std::min(all, most), 1, most));
  if (options.kvcache_partition_len != 0) options.attn_impl = AttentionImpl::kFlash;
  if (options.attn_impl == AttentionImpl::kFlash) {
    NPUKIT_RETURN_IF_ERROR(ResolveOption("kvcache_partition_len", options.kvcache_partition_len,
                                         kDefaultPartition, 1, kMaxSeqLen));
  }
  return absl::OkStatus();
}

// The runtime keeps one ring for each sequence, so all the states that slide share one window.
absl::Status ResolveWindow(CompileOptions& options, const LayerStack& stack) {
  std::set<int64_t> windows;
  for (const BlockTraits& block : stack.Traits()) {
    for (const State& state : block.states) {
      if (state.kind == StateKind::kWindow) windows.insert(state.window);
    }
  }
  if (windows.size() > 1)
    return Unsupported("layers with sliding windows of different sizes are not implemented");
  if (!windows.empty())
    return ResolveOption("sliding_window", options.sliding_window, *windows.begin(), 1,
                         Settings::kMaxSize);
  if (options.sliding_window != 0)
    return InvalidArgument("`sliding_window` is set, but no layer of this model slides");
  return absl::OkStatus();
}

absl::Status ResolveEncoder(CompileOptions& options, const Sizing& sizing, ModelKind kind,
                            ModelSpec& spec) {
  const bool crosses = kind == ModelKind::kSeq2Seq || kind == ModelKind::kSpeech;
  if (options.enc_max_seq_len != 0 && !crosses)
    return InvalidArgument("`enc_max_seq_len` is for encoder-decoder models");
  if (options.token_timestamps && kind != ModelKind::kSpeech)
    return InvalidArgument("`token_timestamps` is for Whisper");
  if (!spec.encoder.has_value()) {
    return options.encoder.has_value()
               ? InvalidArgument("`encoder` is set, but this model has none")
               : absl::OkStatus();
  }
  if (!options.encoder.has_value())
    options.encoder = ModuleOptions{.precision = options.decoder.precision};
  if (options.encoder->tensor_parallel_size == 0 && options.encoder->device_map.empty()) {
    // Those of the decoder's first stage.
    options.encoder->device_map = options.decoder.device_map;
    options.encoder->device_map.resize(options.decoder.tensor_parallel_size);
  }
  if (options.encoder->pipeline_parallel_size > 1)
    return InvalidArgument("encoder: `pipeline_parallel_size` is for a decoder");
  EncoderSpec& encoder = *spec.encoder;
  NPUKIT_RETURN_IF_ERROR(WithContext(ResolveModule(*options.encoder, encoder.stack), "encoder"));
  if (!crosses) return absl::OkStatus();
  const int64_t most =
      std::min(encoder.max_length,
               encoder.stack.relative_bias.table.name.empty() ? kMaxChunkSize : kMaxRelativeLength);
  const int64_t wanted = sizing.enc_seq_len == 0
                             ? encoder.length
                             : std::min(std::max(sizing.enc_seq_len, encoder.min_length), most);
  return ResolveOption("enc_max_seq_len", options.enc_max_seq_len, wanted, encoder.min_length,
                       most);
}

std::string LettersAndDigits(std::string_view name) {
  std::string kept = absl::AsciiStrToLower(name);
  std::erase_if(kept, [](char c) { return !absl::ascii_isalnum(c); });
  return kept;
}

// Whether a class is the family's model without a head, as Gemma3TextModel is for gemma3.
bool IsBaseClass(std::string_view name, std::string_view model_type) {
  if (!absl::ConsumeSuffix(&name, "Model")) return false;
  absl::ConsumeSuffix(&name, "Text");
  return LettersAndDigits(model_type).starts_with(LettersAndDigits(name));
}

absl::StatusOr<DecoderOutput> OutputOf(const Settings& config) {
  const std::vector<std::string> classes = config.Strings("architectures");
  NPUKIT_RETURN_IF_ERROR(config.status());
  if (classes.empty()) return DecoderOutput::kLogits;
  for (const char* ending : {"ForCausalLM", "ForConditionalGeneration", "ForVision2Seq",
                             "LMHeadModel", "DoubleHeadsModel"}) {
    if (classes[0].ends_with(ending)) return DecoderOutput::kLogits;
  }
  if (IsBaseClass(classes[0], config.String("model_type"))) return DecoderOutput::kHiddenStates;
  config.Reject(
      "architectures",
      "this head is not implemented; set `output` to hidden_states to run the model without it");
  return config.status();
}

}  // namespace

absl::StatusOr<CompileOptions> ResolveOptions(CompileOptions options, const Sizing& sizing,
                                              ModelKind kind, const Settings& config,
                                              ModelSpec& spec) {
  if (options.output > DecoderOutput::kHiddenStates) {
    return InvalidArgument("`output` is ", NameOf(options.output),
                           "; for this model it must be logits or hidden_states");
  }
  if (!options.image_size.empty() && !(spec.encoder.has_value() && spec.encoder->buckets))
    return InvalidArgument("`image_size` is for models that take images of any size");
  NPUKIT_RETURN_IF_ERROR(ResolveWindow(options, spec.decoder));
  NPUKIT_RETURN_IF_ERROR(ResolveModule(options.decoder, spec.decoder));
  NPUKIT_RETURN_IF_ERROR(ResolveBatch(options, sizing));
  NPUKIT_RETURN_IF_ERROR(ResolveLength(options, sizing, spec));
  NPUKIT_RETURN_IF_ERROR(ResolveCache(options, spec));
  NPUKIT_RETURN_IF_ERROR(ResolveEncoder(options, sizing, kind, spec));
  if (options.output != DecoderOutput::kHiddenStates) {
    // A classifier's token table would pass for a tied head, so the class is checked for logits
    // too.
    NPUKIT_ASSIGN_OR_RETURN(const DecoderOutput own, OutputOf(config));
    if (options.output == DecoderOutput::kAuto) options.output = own;
  }
  return options;
}

CacheGeometry PlanCaches(const CompileOptions& options, const ModelSpec& spec) {
  CacheGeometry geometry{.slots = options.batch_size,
                         .max_seq_len = options.max_seq_len,
                         .block_size = options.kvcache_block_size,
                         .num_blocks = options.kvcache_num_blocks,
                         .encoder_length = options.enc_max_seq_len};
  if (options.sliding_window > 0 && options.sliding_window < options.max_seq_len) {
    // A chunk is written before it attends, so the ring holds it beside its first token's window.
    const int64_t live = options.sliding_window - 1 +
                         std::max(options.prefill_chunk_size, spec.bidirectional_tokens);
    geometry.window = options.sliding_window;
    geometry.ring_blocks = geometry.Covering(std::min(live, options.max_seq_len));
  }
  return geometry;
}

}  // namespace npukit
