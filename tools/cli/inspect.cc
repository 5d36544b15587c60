#include <iostream>
#include <map>

#include "absl/strings/str_format.h"
#include "models/pipeline/model.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"

namespace npukit {
namespace {

Json GraphJson(const Graph& graph) {
  std::map<std::string_view, int64_t> counts;
  Json inputs = Json::Object();
  for (const Node& node : graph.nodes) {
    if (node.op == Op::kInput) inputs.Set(node.name, ToString(node.type));
    if (!node.is_parameter()) ++counts[NameOf(node.op)];
  }
  Json ops = Json::Object();
  for (const auto& [name, count] : counts) ops.Set(name, count);
  Json outputs = Json::Object();
  for (const Output& output : graph.outputs)
    outputs.Set(output.name, ToString(graph.type(output.value)));
  return Json::Object({{"name", graph.name},
                       {"chips", graph.chips},
                       {"op_set", graph.op_set},
                       {"inputs", inputs},
                       {"outputs", outputs},
                       {"ops", ops}});
}

void PrintFields(std::string_view title, const Json& object) {
  std::cout << title;
  for (size_t i = 0; i < object.size(); ++i) {
    const Json& value = object.at(i);
    std::cout << (i == 0 ? " " : ", ") << object.keys()[i] << ' '
              << (value.is_string() ? value.as_string() : value.Dump());
  }
  std::cout << '\n';
}

void PrintSummary(const Json& json) {
  std::cout << absl::StrFormat("%s, with %.1f MB of weights\n", json["model_type"].as_string(),
                               json["weight_bytes"].as_double() / 1e6);
  PrintFields("options:", json["options"]);
  for (const Json& graph : json["graphs"].items()) {
    std::cout << "\ngraph " << graph["name"].as_string() << '\n';
    for (const char* part : {"inputs", "outputs", "ops"})
      PrintFields(absl::StrCat("  ", part, ":"), graph[part]);
    std::cout << graph["text"].as_string() << graph["program"].as_string();
  }
}

class InspectCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--graph", &graph_, "Show only the graph of this name, with its text");
    flags.Add("--ir", &ir_, "Show the text of every graph");
    flags.Add("--program,--programs", &program_, "Show what the device compiles the graphs to");
    flags.Add("--json", &json_, "Print one JSON object");
    model_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_ASSIGN_OR_RETURN(const ModelSetup setup, model_.Open({.weights = false}));
    NPUKIT_ASSIGN_OR_RETURN(const Package package, setup.Compile());
    NPUKIT_RETURN_IF_ERROR(
        Describe(package.program.has_value() ? *package.program : package.decoder, setup.device,
                 package.options.decoder));
    if (package.encoder.has_value()) {
      NPUKIT_RETURN_IF_ERROR(Describe(*package.encoder, setup.encoder_device.value_or(setup.device),
                                      *package.options.encoder));
    }
    if (graphs_.is_null())
      return InvalidArgument("there is no graph \"", graph_, "\"; leave --graph out to list them");
    const Json json = Json::Object({{"model_type", package.model_type},
                                    {"options", package.options.ToJson()},
                                    {"weight_bytes", weight_bytes_},
                                    {"graphs", graphs_}});
    (json_ ? PrintJson : PrintSummary)(json);
    return Outcome::kDone;
  }

 private:
  absl::Status Describe(const Module& module, const Plugin& plugin, const ModuleOptions& options) {
    for (const auto& [name, weight] : module.weights) weight_bytes_ += weight.type.bytes();
    for (const Graph& graph : module.graphs) {
      if (!graph_.empty() && graph.name != graph_) continue;
      Json json = GraphJson(graph);
      if (ir_ || (!graph_.empty() && !program_)) json.Set("text", ToText(graph));
      if (program_) {
        NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenDevice(plugin, options));
        NPUKIT_ASSIGN_OR_RETURN(const Executable executable, device.Compile(graph));
        NPUKIT_ASSIGN_OR_RETURN(const std::string listing, executable.Disassemble());
        json.Set("program", listing);
      }
      graphs_.Append(json);
    }
    return absl::OkStatus();
  }

  ModelFlags model_;
  std::string graph_;
  bool ir_ = false;
  bool program_ = false;
  bool json_ = false;
  int64_t weight_bytes_ = 0;
  Json graphs_;
};

const CommandRegistration kRegistration({"inspect",
                                         "Shows a model's options, graphs and device programs",
                                         "openai-community/gpt2 --graph decode_1 --program",
                                         MakeCommand<InspectCommand>});

}  // namespace
}  // namespace npukit
