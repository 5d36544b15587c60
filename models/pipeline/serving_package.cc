#include "models/pipeline/serving_package.h"

#include <algorithm>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/runtime/cache_geometry.h"
#include "sdk/runtime/signature.h"
#include "sdk/runtime/stages.h"

namespace npukit {

namespace {

// The bytes of one entry of the first axis, over all the states that have this prefix.
int64_t EntryBytes(const Package& package, std::string_view prefix) {
  const Graph* const decode =
      package.decoder.FindGraph(signature::Decode(package.options.batch_size));
  int64_t bytes = 0;
  for (const Node& node : decode->nodes) {
    if (node.op == Op::kState && node.name.starts_with(prefix))
      bytes += node.type.bytes() / node.type.dim(0);
  }
  return bytes;
}

Footprint FootprintOf(const ServingPackages& packages) {
  // That of the fullest stage. A package whose graphs cannot be cut does not load.
  Footprint bytes;
  for (const Module& stage :
       CutIntoStages(packages.model.decoder, packages.model.options.decoder.pipeline_parallel_size)
           .value_or(std::vector<Module>())) {
    if (const Footprint own = stage.BytesPerChip(); own.total() > bytes.total()) bytes = own;
  }
  if (packages.model.encoder.has_value()) bytes = bytes + packages.model.encoder->BytesPerChip();
  return packages.draft.has_value() ? bytes + packages.draft->decoder.BytesPerChip() : bytes;
}

CompileOptions DraftOptions(const CompileOptions& main) {
  return {.decoder = {.precision = main.decoder.precision,
                      .tensor_parallel_size = main.decoder.tensor_parallel_size,
                      .device_map = main.decoder.device_map},
          .batch_size = main.batch_size,
          .decoder_batch_sizes = main.decoder_batch_sizes,
          .max_seq_len = main.max_seq_len,
          .prefill_chunk_size = main.prefill_chunk_size,
          .kvcache_block_size = main.kvcache_block_size,
          .kvcache_num_blocks = main.kvcache_num_blocks,
          .output = DecoderOutput::kLogits,
          .prefill_chunk_sizes = main.prefill_chunk_sizes};
}

class ServingCompiler {
 public:
  ServingCompiler(const ModelSource& source, const ModelSource* draft, int64_t seq_len,
                  const Plugin& device, int64_t memory_bytes)
      : source_(source),
        draft_(draft),
        seq_len_(seq_len),
        device_(device),
        memory_bytes_(memory_bytes) {}

  absl::StatusOr<ServingPackages> Compile(CompileOptions options, int64_t batch_size) const {
    options.batch_size = batch_size;
    if (options.decoder_batch_sizes.empty()) {
      for (int64_t rows = 1; rows < batch_size; rows *= 2)
        options.decoder_batch_sizes.push_back(rows);
    }
    NPUKIT_ASSIGN_OR_RETURN(ServingPackages packages, CompileBoth(options));
    // The room that CompileModel leaves a device for itself.
    const int64_t excess = FootprintOf(packages).total() - (memory_bytes_ - memory_bytes_ / 50);
    if (draft_ == nullptr || source_.is_package() || options.kvcache_num_blocks > 0 || excess <= 0)
      return packages;
    const int64_t block = EntryBytes(packages.model, signature::kFullCache) +
                          EntryBytes(*packages.draft, signature::kFullCache);
    if (block == 0) return packages;
    options.kvcache_num_blocks = std::max<int64_t>(
        packages.model.options.kvcache_num_blocks - (excess + block - 1) / block, 1);
    return CompileBoth(options);
  }

  bool HoldsLongest(const ServingPackages& packages) const {
    const CompileOptions& options = packages.model.options;
    const int64_t longest =
        seq_len_ > 0 ? std::min(seq_len_, options.max_seq_len) : options.max_seq_len;
    return Fits(packages) && options.kvcache_num_blocks * options.kvcache_block_size >= longest;
  }

  bool Fits(const ServingPackages& packages) const {
    return FootprintOf(packages).total() <= memory_bytes_;
  }

 private:
  absl::StatusOr<ServingPackages> CompileBoth(const CompileOptions& options) const {
    ServingPackages packages;
    NPUKIT_ASSIGN_OR_RETURN(packages.model,
                            source_.Compile(options, {.seq_len = seq_len_}, device_));
    if (draft_ == nullptr) return packages;
    NPUKIT_ASSIGN_OR_RETURN(
        packages.draft,
        WithContext(draft_->Compile(DraftOptions(packages.model.options), {}, device_),
                    "the draft model"));
    return packages;
  }

  const ModelSource& source_;
  const ModelSource* draft_;
  int64_t seq_len_;
  const Plugin& device_;
  int64_t memory_bytes_;
};

}  // namespace

absl::StatusOr<ServingPackages> CompileForServing(const ModelSource& source,
                                                  const ModelSource* draft, CompileOptions options,
                                                  const ServingSizes& sizes, const Plugin& device) {
  if (!source.generates()) return InvalidArgument("this model generates no tokens");
  if (draft != nullptr && !draft->generates())
    return InvalidArgument("the draft model generates no tokens");
  options.mixed_steps = true;
  if (options.output == DecoderOutput::kAuto) options.output = DecoderOutput::kLogits;
  NPUKIT_ASSIGN_OR_RETURN(const Device probe, Device::Open(device));
  const ServingCompiler compiler(source, draft, sizes.seq_len, device, probe.info().memory_bytes);
  if (source.is_package() || options.batch_size > 0 || !options.decoder_batch_sizes.empty())
    return compiler.Compile(options, options.batch_size);

  // One slot compiles quickly, and shows whether any number of them can do.
  NPUKIT_ASSIGN_OR_RETURN(ServingPackages single, compiler.Compile(options, 1));
  if (!compiler.Fits(single)) return single;
  const bool pool_may_shrink = options.kvcache_num_blocks == 0;
  const bool can_hold_longest = compiler.HoldsLongest(single);
  for (int64_t batch_size = sizes.batch_size; batch_size > 1; batch_size /= 2) {
    NPUKIT_ASSIGN_OR_RETURN(ServingPackages packages, compiler.Compile(options, batch_size));
    // If the longest never fits, the slots may take up to a quarter of the room for blocks.
    const bool roomy = can_hold_longest && pool_may_shrink
                           ? compiler.HoldsLongest(packages)
                           : 4 * packages.model.options.kvcache_num_blocks >=
                                 3 * single.model.options.kvcache_num_blocks;
    if (roomy && compiler.Fits(packages)) return packages;
  }
  return single;
}

int64_t CacheBytesPerChip(const Package& package, int64_t tokens) {
  const CompileOptions& options = package.options;
  const CacheGeometry geometry{.block_size = options.kvcache_block_size};
  return geometry.Covering(tokens) * EntryBytes(package, signature::kFullCache) +
         geometry.Covering(std::min(tokens, options.sliding_window)) *
             EntryBytes(package, signature::kWindowCache) +
         EntryBytes(package, signature::kRecurrentCache);
}

}  // namespace npukit
