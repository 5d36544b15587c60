#include "tools/cli/model_flags.h"

#include <array>
#include <filesystem>
#include <iostream>
#include <utility>

#include "models/hub/progress_bar.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

using Kind = Flags::Kind;

struct OptionFlag {
  const char* name;
  const char* key;
  Kind kind;
  const char* help;
};

constexpr auto kDecoderFlags = std::to_array<OptionFlag>({
    {"--precision", "precision", Kind::kString, "fp32, bf16 (default) or fp16"},
    {"--quantize,--quantization", "quantization", Kind::kString,
     "none, w8a16, w8a8, fp8, w4a16, mxfp4, nvfp4 or w4a4. 4 bits cost quality: see `evaluate`"},
    {"--quantization-group-size", "quantization_group_size", Kind::kInt,
     "Weights per scale (w4a16: 128; 8 bits: a row)"},
    {"--quantization-method", "quantization_method", Kind::kString,
     "How 4-bit scales are chosen: search (default) or absmax"},
    {"--calibration-text,--calibrate", "calibration_text", Kind::kString,
     "A text file on which to calibrate --quantize"},
    {"--kv-precision", "kv_precision", Kind::kString,
     "The KV cache's type: auto (as --precision) or fp8"},
    {"--all-logits", "all_logits", Kind::kSwitch,
     "A prefill gives every position's logits, as `evaluate` needs"},
    {"--tensor-parallel,--tensor-parallel-size", "tensor_parallel_size", Kind::kInt,
     "Chips that share each graph"},
    {"--expert-parallel,--expert-parallel-size", "expert_parallel_size", Kind::kInt,
     "Groups of those chips that each hold whole experts; by default also their number"},
    {"--pipeline-parallel,--pipeline-parallel-size", "pipeline_parallel_size", Kind::kInt,
     "Stages of layers, each on that many chips of its own"},
    {"--device-map", "device_map", Kind::kInts, "Which chips those are, stage by stage"},
    {"--num-hidden-layers", "num_hidden_layers", Kind::kInt, "Use only the first layers"},
    {"--batch-size", "batch_size", Kind::kInt, "Sequences that are live at once"},
    {"--decoder-batch-sizes", "decoder_batch_sizes", Kind::kInts,
     "A decode graph for each of these sizes"},
    {"--max-seq-len,--dec-max-seq-len", "max_seq_len", Kind::kInt,
     "The longest sequence; for Wav2Vec2, in samples"},
    {"--enc-max-seq-len", "enc_max_seq_len", Kind::kInt,
     "The longest input of an encoder-decoder model"},
    {"--prefill-chunk-size", "prefill_chunk_size", Kind::kInt,
     "Tokens per run of the prefill graph"},
    {"--prefill-chunk-sizes", "prefill_chunk_sizes", Kind::kInts,
     "A prefill graph for each of these sizes"},
    {"--mixed-steps", "mixed_steps", Kind::kSwitch,
     "Graphs that decode and prefill at once (serve, traffic and size set it)"},
    {"--speculative-tokens", "speculative_tokens", Kind::kInt,
     "For serve and traffic: tokens to propose in each step"},
    {"--attn-impl", "attn_impl", Kind::kString, "eager or flash_attn"},
    {"--kvcache-partition-len", "kvcache_partition_len", Kind::kInt,
     "Keys per partition of flash attention"},
    {"--kvcache-block-size", "kvcache_block_size", Kind::kInt, "Tokens per KV block"},
    {"--kvcache-num-blocks", "kvcache_num_blocks", Kind::kInt,
     "Blocks in the KV pool (default: what fits)"},
    {"--sliding-window", "sliding_window", Kind::kInt,
     "Replaces the window of the layers that slide"},
    {"--use-inputs-embeds", "use_inputs_embeds", Kind::kSwitch,
     "Graphs take embeddings; the token table stays on the host"},
    {"--token-timestamps", "token_timestamps", Kind::kSwitch, "Whisper: give each token a time"},
    {"--model-output,--head", "output", Kind::kString,
     "logits or hidden_states; for a text encoder also masked_lm, sequence_classification, "
     "token_classification, question_answering or projection (default: as the checkpoint's class)"},
    {"--image-size", "image_size", Kind::kInts,
     "A side, or HEIGHT,WIDTH: ResNet's input, Qwen-VL's largest image, or Idefics3's tile"},
});

constexpr auto kEncoderFlags = std::to_array<OptionFlag>({
    {"--encoder-precision", "precision", Kind::kString, "As --precision"},
    {"--encoder-quantize", "quantization", Kind::kString, "As --quantize"},
    {"--encoder-tensor-parallel", "tensor_parallel_size", Kind::kInt, "As --tensor-parallel"},
    {"--encoder-device-map", "device_map", Kind::kInts, "As --device-map"},
});

void DeclareAll(Flags& flags, std::span<const OptionFlag> list, Json& given) {
  for (const OptionFlag& flag : list) {
    flags.Declare(flag.name, flag.kind, flag.help,
                  [&given, key = flag.key](const Json& value) { given.Set(key, value); });
  }
}

void Overlay(const Json& top, Json& base) {
  for (size_t i = 0; i < top.size(); ++i) base.Set(top.keys()[i], top.at(i));
}

// An adapter folder that a config file names is relative to that file.
absl::StatusOr<Json> ReadConfigFile(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(Json json, Json::Load(path));
  NPUKIT_ASSIGN_OR_RETURN(const CompileOptions options, CompileOptions::FromJson(json, path));
  Json adapters;
  for (const LoraAdapter& adapter : options.lora_adapters) {
    const std::string beside =
        JoinPath(std::filesystem::path(path).parent_path().string(), adapter.path);
    adapters.Set(adapter.name, IsDirectory(beside) ? beside : adapter.path);
  }
  if (!adapters.is_null()) json.Set("lora_adapters", adapters);
  return json;
}

}  // namespace

void ModelFlags::Declare(Flags& flags) {
  flags.Add("MODEL", &model_, "A checkpoint folder, a hub id or a compiled package");
  device_.Declare(flags);
  flags.Group("Compiling");
  flags.Add("--config", &config_path_, "A JSON file of compile options; flags override it");
  DeclareAll(flags, kDecoderFlags, given_);
  flags.Add("--lora", &adapters_, "NAME=PATH, a PEFT adapter to compile in; repeatable");
  flags.Group("The encoder or vision tower");
  flags.Add("--encoder-device", &encoder_device_, "As --device");
  DeclareAll(flags, kEncoderFlags, given_for_encoder_);
}

absl::StatusOr<Json> ModelFlags::Merged() const {
  Json merged = Json::Object();
  if (!config_path_.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(merged, ReadConfigFile(config_path_));
  }
  Overlay(given_, merged);
  if (given_.contains("max_seq_len") && merged.contains("dec_max_seq_len"))
    merged.Set("dec_max_seq_len", given_["max_seq_len"]);
  Json encoder = merged["encoder"];
  Overlay(given_for_encoder_, encoder);
  if (!encoder.is_null()) merged.Set("encoder", encoder);
  Json adapters = merged["lora_adapters"];
  for (const std::string& adapter : adapters_) {
    const size_t equals = adapter.find('=');
    const std::string name = adapter.substr(0, equals);
    if (adapters.contains(name)) return InvalidArgument("--lora names \"", name, "\" twice");
    adapters.Set(name, equals == std::string::npos ? adapter : adapter.substr(equals + 1));
  }
  if (!adapters.is_null()) merged.Set("lora_adapters", adapters);
  return merged;
}

absl::StatusOr<CompileOptions> ModelFlags::Options() const {
  NPUKIT_ASSIGN_OR_RETURN(const Json merged, Merged());
  return CompileOptions::FromJson(merged, "compile options");
}

absl::StatusOr<ModelSetup> ModelFlags::Open(HubOptions hub) const {
  if (model_.empty())
    return InvalidArgument("MODEL is required: a checkpoint folder, a hub id or a package");
  ModelSetup setup;
  NPUKIT_ASSIGN_OR_RETURN(const Json merged, Merged());
  NPUKIT_ASSIGN_OR_RETURN(setup.options, CompileOptions::FromJson(merged, "compile options"));
  NPUKIT_ASSIGN_OR_RETURN(setup.device, device_.GetPlugin());
  if (!encoder_device_.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(setup.encoder_device, device_.GetPlugin(encoder_device_));
  }
  hub.progress = MakeProgressBar();
  NPUKIT_ASSIGN_OR_RETURN(setup.source, ModelSource::Open(model_, hub));
  NPUKIT_RETURN_IF_ERROR(setup.source.CheckCompiledWith(merged));
  setup.source.ReportCalibration([](std::string_view line) { std::cerr << line << '\n'; });
  return setup;
}

}  // namespace npukit
