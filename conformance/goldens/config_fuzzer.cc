// An input is a checkpoint's folder without its weights, with compile options and perhaps a LoRA
// adapter. The model is compiled from its shapes.
#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/families/processor.h"
#include "models/pipeline/source.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

constexpr std::string_view kGoldens = "conformance/goldens/data/";
constexpr std::string_view kOptions = "options.json";
constexpr std::string_view kAdapterWeights = "lora/adapter_model.safetensors";

constexpr std::array kOptionSets = {
    R"({"precision": "fp16", "tensor_parallel_size": 2, "device_map": [1, 0]})",
    R"({"quantization": "w4a16", "quantization_group_size": 16, "batch_size": 4,
        "decoder_batch_sizes": [1, 4], "max_seq_len": 32, "prefill_chunk_size": 8})",
    R"({"attn_impl": "flash_attn", "kvcache_partition_len": 16, "kvcache_block_size": 8,
        "kvcache_num_blocks": 9, "use_inputs_embeds": true, "output": "hidden_states"})"};

Files Configs(const std::string& folder) {
  Files files = ReadFolder(folder);
  std::erase_if(files, [](const auto& file) {
    return file.first != "config.json" && file.first != "generation_config.json";
  });
  for (auto& [name, contents] : files) contents = Json::Parse(contents).value().Dump();
  return files;
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"models/families", "models/checkpoint", "models/compile",
                                   "models/blocks", "sdk/compiler", "sdk/runtime"},
                .quick_runs = 1000};
  for (const Architecture& architecture : Architectures()) {
    Files files = {{"config.json", std::string(architecture.example_config)}};
    corpus.seeds.push_back(Pack(files));
    // Not every family takes every option.
    files[std::string(kOptions)] = kOptionSets[corpus.seeds.size() % kOptionSets.size()];
    if (Exercise(Pack(files)).ok()) corpus.seeds.push_back(Pack(files));
  }
  // A few of the goldens compile only with the names that their weights have.
  for (const std::string& folder : Subfolders(std::string(kGoldens))) {
    const std::string seed = Pack(Configs(folder));
    if (Exercise(seed).ok()) corpus.seeds.push_back(seed);
  }
  Files adapted = Configs(JoinPath(kGoldens, "gpt2"));
  for (const auto& [name, contents] : ReadFolder(JoinPath(kGoldens, "lora_gpt2"))) {
    adapted["lora/" + name] = name.ends_with(".json") ? contents : ToEditableSafetensors(contents);
  }
  corpus.seeds.push_back(Pack(adapted));
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  Files files = Unpack(input);
  const auto adapter = files.find(std::string(kAdapterWeights));
  if (adapter != files.end()) adapter->second = FromEditableSafetensors(adapter->second);
  files.try_emplace(std::string(kOptions), "{}");
  const std::string folder = WriteFolder(files);

  NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Load(JoinPath(folder, kOptions)));
  NPUKIT_ASSIGN_OR_RETURN(CompileOptions options, CompileOptions::FromJson(json, "options"));
  options.lora_adapters.clear();
  if (adapter != files.end()) options.lora_adapters = {{"a", JoinPath(folder, "lora")}};

  NPUKIT_ASSIGN_OR_RETURN(const ModelSource source, ModelSource::Open(folder, {.weights = false}));
  NPUKIT_RETURN_IF_ERROR(source.GenerationDefaults().status());
  NPUKIT_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::OpenShapes(folder));
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          CompileModel(checkpoint, options, {.memory_bytes = int64_t{16} << 30}));
  return MakeImageTextProcessor(package.config).status();
}

}  // namespace npukit::fuzzing
