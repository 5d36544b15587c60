#include "conformance/stacks/onnxruntime/program.h"

#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "conformance/stacks/onnxruntime/attention.h"
#include "conformance/stacks/onnxruntime/lowering.h"

namespace npukit::ort {
namespace {

class ModelStep : public Step {
 public:
  ModelStep(const Graph& graph, Session session, std::vector<int32_t> inputs,
            std::vector<int32_t> outputs)
      : graph_(graph),
        session_(std::move(session)),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)) {}

  void Run(const Addresses& values) override {
    session_.Run(Views(inputs_, values), Views(outputs_, values));
  }

 private:
  std::vector<View> Views(const std::vector<int32_t>& nodes, const Addresses& values) const {
    std::vector<View> views;
    views.reserve(nodes.size());
    for (const int32_t node : nodes) views.push_back({graph_.nodes[node].type, values[node]});
    return views;
  }

  const Graph& graph_;
  Session session_;
  const std::vector<int32_t> inputs_;
  const std::vector<int32_t> outputs_;
};

void CheckCount(const std::string& what, size_t given, size_t needed) {
  if (given == needed) return;
  throw Error(NPUKIT_INVALID_ARGUMENT, "the graph has " + std::to_string(needed) + " " + what +
                                           ", and was given " + std::to_string(given));
}

void CheckSize(const std::string& what, const Memory& memory, const Type& type) {
  if (std::ssize(memory.bytes) >= type.Bytes()) return;
  throw Error(NPUKIT_INVALID_ARGUMENT, what + " needs " + std::to_string(type.Bytes()) +
                                           " bytes, and its buffer has " +
                                           std::to_string(memory.bytes.size()));
}

void CheckWritable(const std::string& what, const Memory& memory) {
  if (memory.constant) throw Error(NPUKIT_INVALID_ARGUMENT, what + " has a constant buffer");
}

}  // namespace

Program::Program(const Runtime& runtime, Graph graph)
    : graph_(std::move(graph)), last_use_(graph_.nodes.size(), kAbsent) {
  CheckGraph(graph_);
  const auto num_nodes = static_cast<int32_t>(graph_.nodes.size());
  for (int32_t index = 0; index < num_nodes; ++index) {
    if (graph_.nodes[index].IsParameter()) parameters_.push_back(index);
    for (const int32_t operand : graph_.nodes[index].operands) {
      if (operand != kAbsent) last_use_[operand] = index;
    }
  }
  for (const int32_t output : graph_.outputs) last_use_[output] = num_nodes;

  int32_t start = 0;
  for (int32_t index = 0; index < num_nodes; ++index) {
    const std::string& op = graph_.nodes[index].op;
    if (op != "kv_write" && op != "attention" && op != "paged_attention") continue;
    AddModel(runtime, start, index);
    start = index + 1;
    if (op == "kv_write") {
      stages_.push_back({MakeKvWrite(runtime, graph_, index), {}, start});
    } else {
      stages_.push_back({MakeAttention(runtime, graph_, index), {index}, start});
    }
  }
  AddModel(runtime, start, num_nodes);
}

void Program::AddModel(const Runtime& runtime, int32_t start, int32_t end) {
  ModelBuilder model(runtime);
  std::map<int32_t, Name> names;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  const auto operand_of = [&](int32_t index) -> Operand {
    if (index == kAbsent) return {};
    const Type& type = graph_.nodes[index].type;
    if (!names.contains(index)) {
      names[index] = model.Input(type);
      inputs.push_back(index);
    }
    return {names[index], type};
  };
  for (int32_t index = start; index < end; ++index) {
    const Node& node = graph_.nodes[index];
    if (node.IsParameter()) continue;
    std::vector<Operand> operands;
    operands.reserve(node.operands.size());
    for (const int32_t operand : node.operands) operands.push_back(operand_of(operand));
    names[index] = Lower(node, operands, model);
    if (last_use_[index] >= end) {
      model.Output(names[index], node.type);
      outputs.push_back(index);
    }
  }
  if (outputs.empty()) return;
  stages_.push_back({std::make_unique<ModelStep>(graph_, std::move(model).Build(), inputs, outputs),
                     outputs, end});
}

Addresses Program::Bind(const std::vector<Memory>& parameters,
                        const std::vector<Memory>& outputs) const {
  CheckCount("parameters", parameters.size(), parameters_.size());
  CheckCount("outputs", outputs.size(), graph_.outputs.size());
  Addresses values(graph_.nodes.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Node& node = graph_.nodes[parameters_[i]];
    const std::string what = "parameter " + std::to_string(i);
    CheckSize(what, parameters[i], node.type);
    if (node.op == "state") CheckWritable(what, parameters[i]);
    values[parameters_[i]] = parameters[i].bytes.data();
  }
  for (size_t index = 0; index < values.size(); ++index) {
    const Node& node = graph_.nodes[index];
    if (node.op == "kv_write") values[index] = values.at(node.operands.at(0));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const int32_t index = graph_.outputs[i];
    const std::string what = "output " + std::to_string(i);
    CheckSize(what, outputs[i], graph_.nodes[index].type);
    CheckWritable(what, outputs[i]);
    if (values[index] == nullptr) values[index] = outputs[i].bytes.data();
  }
  return values;
}

void Program::Run(const std::vector<Memory>& parameters, const std::vector<Memory>& outputs) {
  Addresses values = Bind(parameters, outputs);
  std::map<int32_t, std::unique_ptr<std::byte[]>> workspace;
  for (const Stage& stage : stages_) {
    for (const int32_t index : stage.results) {
      if (values[index] != nullptr) continue;
      workspace[index] =
          std::make_unique_for_overwrite<std::byte[]>(graph_.nodes[index].type.Bytes());
      values[index] = workspace[index].get();
    }
    stage.step->Run(values);
    std::erase_if(workspace, [&](const auto& held) { return last_use_[held.first] < stage.end; });
  }
  // An output that is a parameter, a pool or an earlier output was not computed in place.
  for (size_t i = 0; i < outputs.size(); ++i) {
    const int32_t index = graph_.outputs[i];
    if (values[index] == outputs[i].bytes.data()) continue;
    std::memcpy(outputs[i].bytes.data(), values[index], graph_.nodes[index].type.Bytes());
  }
}

}  // namespace npukit::ort
