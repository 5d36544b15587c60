#include "models/compile/compile.h"

#include <algorithm>
#include <string>
#include <utility>

#include "models/checkpoint/adapters.h"
#include "models/checkpoint/file_names.h"
#include "models/checkpoint/quantization_config.h"
#include "models/checkpoint/quantized_checkpoint.h"
#include "models/compile/decoder_graphs.h"
#include "models/compile/encoder_only_options.h"
#include "models/compile/model_adapters.h"
#include "models/compile/resolve_options.h"
#include "models/families/architecture.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/compiler/compiler.h"
#include "sdk/runtime/signature.h"
#include "sdk/runtime/stages.h"

namespace npukit {
namespace {

// If the checkpoint is already quantized, records its scheme in `options`. Gives the options that
// the compiler's passes should run with.
absl::StatusOr<ModuleOptions> AdoptStoredFormat(const Checkpoint& checkpoint,
                                                ModuleOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(const QuantizationConfig config,
                          QuantizationConfig::Read(checkpoint, options.precision));
  if (config.rules.empty()) return options;
  const StoredFormat& format = config.rules.back().format;
  const Quantization stored = QuantizationOf(format);
  if (options.quantization != Quantization::kNone && options.quantization != stored) {
    const Json names = CompileOptions{.decoder = {.quantization = stored}}.ToJson();
    return InvalidArgument("the checkpoint is already quantized to ", format.element->bits,
                           " bits, as ", names["quantization"].as_string(),
                           "; leave `quantization` unset");
  }
  options.quantization = stored;
  options.quantization_group_size = format.block_columns;
  // The layers that the checkpoint leaves in floats stay so.
  ModuleOptions passes = options;
  passes.quantization = Quantization::kNone;
  return passes;
}

bool IsFullPool(const Node& node) {
  return node.op == Op::kState && node.name.starts_with(signature::kFullCache);
}

int64_t BytesPerBlock(const Module& decoder) {
  int64_t bytes = 0;
  for (const Node& node : decoder.graphs.back().nodes) {
    if (IsFullPool(node)) bytes += node.type.bytes() / node.type.dim(0);
  }
  return bytes;
}

// The blocks that fit beside everything else, with some room for what a device needs for itself.
// If not even one fits, it is one, and loading names the shortfall.
absl::StatusOr<int64_t> BlocksThatFit(const Package& package, int64_t memory_bytes) {
  const CompileOptions& options = package.options;
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Module> stages,
                          CutIntoStages(package.decoder, options.decoder.pipeline_parallel_size));
  int64_t beside = 0;
  if (package.encoder.has_value() &&
      options.encoder->device_map[0] == options.decoder.device_map[0])
    beside = package.encoder->BytesPerChip().total();
  int64_t blocks = options.kvcache_num_blocks;
  for (const Module& stage : stages) {
    const int64_t excess = stage.BytesPerChip().total() + std::exchange(beside, 0) -
                           (memory_bytes - memory_bytes / 50);
    const int64_t block = BytesPerBlock(stage);
    if (excess > 0 && block > 0)
      blocks = std::min(blocks, options.kvcache_num_blocks - (excess + block - 1) / block);
  }
  return std::max<int64_t>(blocks, 1);
}

// The count of blocks shows only in the types of the pools, and of the writes to them.
void ResizePools(Module& decoder, int64_t blocks) {
  for (Graph& graph : decoder.graphs) {
    for (Node& node : graph.nodes) {
      if (IsFullPool(node)) node.type.shape[0] = blocks;
      if (node.op == Op::kKvWrite) node.type = graph.type(node.operands[0]);
    }
  }
}

absl::Status AddGraph(std::string_view name, const Checkpoint& checkpoint, Adapters* by_row,
                      Adapters* merged, const ModuleOptions& options,
                      const std::function<void(Network&)>& build, Module& module) {
  NPUKIT_ASSIGN_OR_RETURN(const QuantizedCheckpoint quantized,
                          QuantizedCheckpoint::Open(checkpoint, options));
  Network net(std::string(name), {.checkpoint = checkpoint,
                                  .weights = module.weights,
                                  .adapters = by_row,
                                  .merged = merged,
                                  .narrow_range = options.precision == Precision::kFp16,
                                  .quantized = &quantized});
  build(net);
  NPUKIT_ASSIGN_OR_RETURN(module.graphs.emplace_back(), std::move(net).Finish());
  return absl::OkStatus();
}

absl::StatusOr<Module> CompileEncoder(const EncoderSpec& encoder, const Checkpoint& checkpoint,
                                      ModelAdapters& adapters, const CompileOptions& options) {
  // A vision tower runs before its image belongs to a row.
  Adapters* const by_row = options.enc_max_seq_len > 0 ? adapters.by_row() : nullptr;
  std::vector<int64_t> lengths = {options.enc_max_seq_len};
  if (encoder.buckets) {
    NPUKIT_ASSIGN_OR_RETURN(lengths, encoder.buckets(options.image_size));
  }
  Module module;
  for (const int64_t length : lengths) {
    NPUKIT_RETURN_IF_ERROR(AddGraph(
        length == lengths.back() ? std::string(signature::kEncode) : signature::Encode(length),
        checkpoint, by_row, adapters.merged(), *options.encoder,
        [&](Network& net) { encoder.build(net, encoder.stack, length); }, module));
  }
  NPUKIT_RETURN_IF_ERROR(Optimize(module, *options.encoder));
  return module;
}

DecoderFacts FactsOf(const ModelSpec& spec, const CompileOptions& options) {
  const LayerStack& decoder = spec.decoder;
  DecoderFacts facts{decoder.tokens.rows, Settings::kMaxSize, decoder.tokens.scale,
                     spec.recompute_length};
  if (!decoder.positions.name.empty()) facts.position_limit = decoder.positions.rows;
  if (!decoder.relative_bias.table.name.empty()) facts.position_limit = options.max_seq_len;
  for (const BlockTraits& block : decoder.Traits()) {
    facts.position_limit =
        std::min(facts.position_limit, std::max(options.max_seq_len, block.static_length));
  }
  return facts;
}

absl::Status CompileEncoderOnly(const Architecture& architecture, const Checkpoint& checkpoint,
                                CompileOptions options, const Sizing& sizing, Package& package) {
  const Settings config = checkpoint.config();
  // A sentence encoder often keeps the class of the model that it was tuned from.
  if (options.output == DecoderOutput::kAuto && !checkpoint.folder().empty() &&
      IsFile(JoinPath(checkpoint.folder(), "1_Pooling/config.json")))
    options.output = DecoderOutput::kHiddenStates;
  NPUKIT_ASSIGN_OR_RETURN(options.output, ChooseHead(architecture, config, options.output));
  EncoderOnlySpec spec = architecture.define_encoder_only(config, checkpoint, options.output);
  NPUKIT_RETURN_IF_ERROR(config.status());
  NPUKIT_ASSIGN_OR_RETURN(package.options, ResolveEncoderOnlyOptions(options, sizing, architecture,
                                                                     checkpoint.folder(), spec));
  NPUKIT_ASSIGN_OR_RETURN(const ModuleOptions passes,
                          AdoptStoredFormat(checkpoint, package.options.decoder));
  NPUKIT_ASSIGN_OR_RETURN(ModelAdapters adapters, ModelAdapters::Open(checkpoint, options));
  Module& program = package.program.emplace();
  NPUKIT_RETURN_IF_ERROR(AddGraph(
      kProgramGraph, checkpoint, nullptr, adapters.merged(), passes,
      [&](Network& net) { spec.build(net, spec.stack, package.options); }, program));
  NPUKIT_RETURN_IF_ERROR(adapters.CheckAllUsed());
  return Optimize(program, passes);
}

absl::Status CompileGenerator(const Architecture& architecture, const Checkpoint& checkpoint,
                              const CompileOptions& options, const Sizing& sizing,
                              const CalibratedWeights* calibrated, Package& package) {
  const Settings config = checkpoint.config();
  ModelSpec spec = architecture.define(config, checkpoint);
  NPUKIT_RETURN_IF_ERROR(config.status());
  NPUKIT_ASSIGN_OR_RETURN(package.options,
                          ResolveOptions(options, sizing, architecture.kind, config, spec));
  NPUKIT_ASSIGN_OR_RETURN(const ModuleOptions passes,
                          AdoptStoredFormat(checkpoint, package.options.decoder));
  if (!options.calibration_text.empty()) {
    if (passes.quantization == Quantization::kNone || package.options.enc_max_seq_len > 0) {
      return InvalidArgument(
          "`calibration_text` needs `quantization`, and a checkpoint in floats of a model without "
          "cross-attention");
    }
    if (calibrated == nullptr && checkpoint.is_stored())
      return InvalidArgument("`calibration_text` needs a device; compile with ModelSource");
  }
  const TiedHead tied =
      spec.head.tied ? TiedHead{spec.head.name, spec.decoder.tokens.name} : TiedHead();
  NPUKIT_ASSIGN_OR_RETURN(ModelAdapters adapters, ModelAdapters::Open(checkpoint, options, tied));
  NPUKIT_ASSIGN_OR_RETURN(package.decoder, BuildDecoder(checkpoint, adapters, spec,
                                                        architecture.kind, package.options));
  NPUKIT_RETURN_IF_ERROR(Optimize(package.decoder, passes, calibrated));
  if (spec.encoder.has_value()) {
    NPUKIT_ASSIGN_OR_RETURN(package.encoder,
                            CompileEncoder(*spec.encoder, checkpoint, adapters, package.options));
  }
  NPUKIT_RETURN_IF_ERROR(adapters.CheckAllUsed());
  if (options.kvcache_num_blocks == 0 && sizing.memory_bytes > 0) {
    NPUKIT_ASSIGN_OR_RETURN(package.options.kvcache_num_blocks,
                            BlocksThatFit(package, sizing.memory_bytes));
    ResizePools(package.decoder, package.options.kvcache_num_blocks);
  }
  package.facts = FactsOf(spec, package.options);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Package> CompileModel(const Checkpoint& checkpoint, const CompileOptions& options,
                                     const Sizing& sizing) {
  return CompileModel(checkpoint, options, sizing, nullptr);
}

absl::StatusOr<Package> CompileModel(const Checkpoint& checkpoint, const CompileOptions& options,
                                     const Sizing& sizing, const CalibratedWeights* calibrated) {
  const Settings config = checkpoint.config();
  NPUKIT_ASSIGN_OR_RETURN(const Architecture* architecture, FindArchitecture(config));
  Package package{.model_type = std::string(architecture->model_type),
                  .config = config.json(),
                  .asset_directory = checkpoint.folder()};
  NPUKIT_RETURN_IF_ERROR(
      architecture->is_encoder_only()
          ? CompileEncoderOnly(*architecture, checkpoint, options, sizing, package)
          : CompileGenerator(*architecture, checkpoint, options, sizing, calibrated, package));
  for (const std::string_view name : kAssetFiles) {
    if (!checkpoint.folder().empty() && IsFile(JoinPath(checkpoint.folder(), name)))
      package.assets.emplace_back(name);
  }
  const std::string templates = JoinPath(checkpoint.folder(), kTemplateFolder);
  if (checkpoint.folder().empty() || !IsDirectory(templates)) return package;
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectory(templates));
  for (const std::string& name : names) {
    if (name.ends_with(".jinja")) package.assets.push_back(JoinPath(kTemplateFolder, name));
  }
  return package;
}

}  // namespace npukit
