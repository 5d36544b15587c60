// An input spells a package out: its options, its config, its facts and the text of each graph. It
// is saved with weights of zero, so every checksum is right. If the input also has a manifest.pb,
// that is sealed and takes the place of the saved one. The package is then opened, loaded and run.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "models/pipeline/source.h"
#include "sdk/base/checksum.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/ir/text.h"
#include "simulator/plugin.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

constexpr char kManifest[] = "manifest.pb";

// Larger tensors would only take time.
constexpr int64_t kLargest = 1 << 16;

Plugin Simulator() {
  Plugin plugin = SimulatorPlugin();
  plugin.options.host_threads = 1;
  return plugin;
}

void Spell(const Module& module, std::string_view role, Files& files) {
  for (const Graph& graph : module.graphs) files[JoinPath(role, graph.name)] = ToText(graph);
  Graph host{.name = "host"};
  for (const auto& [name, weight] : module.weights) {
    if (!name.starts_with(kHostWeightPrefix)) continue;
    host.nodes.push_back({.op = Op::kWeight, .type = weight.type, .name = name});
  }
  if (!host.nodes.empty()) files[JoinPath(role, host.name)] = ToText(host);
}

Files Spell(const Package& package) {
  const auto& [vocab_size, position_limit, scale, recompute] = package.facts;
  Files files = {
      {"package.json",
       Json::Object({{"options", package.options.ToJson()},
                     {"config", package.config},
                     {"facts", Json::Array({vocab_size, position_limit, scale, recompute})}})
           .Dump()}};
  Spell(package.decoder, "decoder", files);
  if (package.encoder.has_value()) Spell(*package.encoder, "encoder", files);
  if (package.program.has_value()) Spell(*package.program, "program", files);
  return files;
}

absl::Status CheckSmall(const Graph& graph) {
  const auto is_large = [](const Node& node) { return node.type.elements() > kLargest; };
  return std::ranges::any_of(graph.nodes, is_large) ? InvalidArgument("large") : absl::OkStatus();
}

absl::StatusOr<std::optional<Module>> ReadModule(const Files& files, std::string_view role) {
  std::optional<Module> module;
  for (const auto& [path, text] : files) {
    if (!path.starts_with(role)) continue;
    if (!module.has_value()) module.emplace();
    NPUKIT_ASSIGN_OR_RETURN(Graph graph, ParseGraph(text));
    NPUKIT_RETURN_IF_ERROR(CheckSmall(graph));
    for (const ValueId id : graph.Parameters()) {
      if (graph.nodes[id].op != Op::kWeight) continue;
      module->weights[graph.nodes[id].name] = Weight::Of(Tensor::Zeros(graph.BufferType(id)));
    }
    if (graph.name != "host") module->graphs.push_back(std::move(graph));
  }
  return module;
}

// Gives the package's folder.
absl::StatusOr<std::string> Save(Files files) {
  NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Parse(files["package.json"]));
  const Json& facts = json["facts"];
  Package package{.model_type = json["config"]["model_type"].as_string(),
                  .config = json["config"],
                  .facts = {facts.at(0).as_int(), facts.at(1).as_int(), facts.at(2).as_double(),
                            facts.at(3).as_int()},
                  .asset_directory = WriteFolder({{"config.json", "{}"}}),
                  .assets = {"config.json"}};
  NPUKIT_ASSIGN_OR_RETURN(package.options, CompileOptions::FromJson(json["options"], "options"));
  NPUKIT_ASSIGN_OR_RETURN(const std::optional<Module> decoder, ReadModule(files, "decoder/"));
  package.decoder = decoder.value_or(Module());
  NPUKIT_ASSIGN_OR_RETURN(package.encoder, ReadModule(files, "encoder/"));
  NPUKIT_ASSIGN_OR_RETURN(package.program, ReadModule(files, "program/"));
  if (files.contains("precompiled")) {
    NPUKIT_RETURN_IF_ERROR(Precompile(package, Simulator(), Simulator()));
  }
  std::string folder = JoinPath(package.asset_directory, "package");
  NPUKIT_RETURN_IF_ERROR(package.Save(folder));
  if (files.contains(kManifest)) {
    std::ofstream(JoinPath(folder, kManifest), std::ios::binary) << Seal(files[kManifest]);
  }
  return folder;
}

Files SpellExample(std::string_view model_type, std::string_view options) {
  const auto example = std::ranges::find(Architectures(), model_type, &Architecture::model_type);
  return Spell(CompileModel(Checkpoint::Shapes(Json::Parse(example->example_config).value()),
                            CompileOptions::FromJson(Json::Parse(options).value(), "").value())
                   .value());
}

Files WithManifest(Files files) {
  const std::string sealed = ReadSeed(JoinPath(Save(files).value(), kManifest));
  files[kManifest] = Unseal(sealed).value();
  return files;
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"sdk/compiler", "sdk/ir", "sdk/runtime"}, .quick_runs = 500};
  const std::string small = R"({"num_hidden_layers": 1, "max_seq_len": 48, )";
  const std::string chunked = small + R"("prefill_chunk_size": 4, "kvcache_block_size": 8, )";
  const std::string encoder = R"("encoder": {"num_hidden_layers": 1}})";
  for (const auto& [model_type, options] : std::map<std::string, std::string>{
           {"gpt2", chunked + R"("use_inputs_embeds": true, "output": "hidden_states"})"},
           {"llama", chunked + R"("tensor_parallel_size": 2, "batch_size": 2})"},
           {"mistral", chunked + R"("sliding_window": 4})"},
           {"gemma3", chunked + encoder},
           {"t5", absl::StrCat(small, R"("enc_max_seq_len": 8, )", encoder)},
           {"whisper", small + encoder}}) {
    Files files = SpellExample(model_type, options);
    corpus.seeds.push_back(Pack(files));
    if (model_type == "mistral") files["precompiled"] = "";
    if (model_type == "mistral" || model_type == "t5") {
      corpus.seeds.push_back(Pack(WithManifest(files)));
    }
  }
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string folder, Save(Unpack(input)));
  NPUKIT_ASSIGN_OR_RETURN(const Package package, Package::Open(folder));
  for (const Module& module :
       {package.decoder, package.encoder.value_or(Module()), package.program.value_or(Module())}) {
    for (const Graph& graph : module.graphs) NPUKIT_RETURN_IF_ERROR(CheckSmall(graph));
  }
  NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, Simulator()));
  NPUKIT_ASSIGN_OR_RETURN(
      const TensorMap inputs,
      ExampleInputs(package, {.tokens = 5, .images = package.model_type == "gemma3" ? 1 : 0}));
  if (input.size() % 2 == 0 || package.options.output != DecoderOutput::kLogits) {
    return model
        .Forward(inputs, package.model_type == "gemma3" ? ForwardOptions()
                                                        : ForwardOptions{.prefill_tokens = 4})
        .status();
  }
  GenerationOptions options;
  options.max_new_tokens = 2;
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests, model.MakeRequests(inputs, options));
  return model.Generate(std::move(requests)).status();
}

}  // namespace npukit::fuzzing
