#include "sdk/runtime/program.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/base/status.h"
#include "sdk/package/guard_names.h"

namespace npukit {
namespace {

std::string Describe(const std::vector<Program::Port>& ports) {
  return absl::StrJoin(ports, ", ", [](std::string* out, const Program::Port& port) {
    absl::StrAppend(out, "`", port.name, "` ", ToString(port.type));
  });
}

// PyTorch refuses an index outside its table, for which `gather` gives zeros.
std::map<std::string, int64_t> TableRows(const Graph& graph) {
  std::map<std::string, int64_t> rows;
  for (const Node& node : graph.nodes) {
    if (node.op != Op::kGather) continue;
    const Node* indices = &graph.nodes[node.operands[1]];
    while (indices->op == Op::kReshape || indices->op == Op::kTranspose)
      indices = &graph.nodes[indices->operands[0]];
    if (indices->op != Op::kInput) continue;
    const int64_t count = graph.type(node.operands[0]).dim(0);
    int64_t& least = rows.try_emplace(indices->name, count).first->second;
    least = std::min(least, count);
  }
  return rows;
}

absl::Status CheckRange(std::string_view name, const Tensor& tensor, int64_t low, int64_t high) {
  const Tensor wide = tensor.As(DType::kI64);
  for (const int64_t value : wide.values<int64_t>()) {
    if (value < low || value > high)
      return InvalidArgument("`", name, "` holds ", value, "; it must be from ", low, " to ", high);
  }
  return absl::OkStatus();
}

// Removes a guard from the outputs, and says whether it was raised.
bool TakeGuard(TensorMap& outputs, std::string_view name) {
  const auto guard = outputs.extract(std::string(name));
  return !guard.empty() && guard.mapped().ToFloats()[0] > 0;
}

}  // namespace

absl::StatusOr<Program> Program::Load(const Package& package, const Plugin& device) {
  const Graph* graph =
      package.program.has_value() ? package.program->FindGraph(kProgramGraph) : nullptr;
  if (graph == nullptr)
    return InvalidArgument("this ", package.model_type, " package does not run in one pass");
  NPUKIT_ASSIGN_OR_RETURN(const Device opened, OpenDevice(device, package.options.decoder));
  Program program;
  NPUKIT_ASSIGN_OR_RETURN(program.module_, LoadedModule::Load(*package.program, opened));
  for (const Node& node : graph->nodes) {
    if (node.op == Op::kInput) program.inputs_.push_back({node.name, node.type});
  }
  for (const Output& output : graph->outputs) {
    if (output.name == kIntegerGuard || output.name == kIndexGuard) continue;
    TensorType type = graph->type(output.value);
    if (IsFloat(type.dtype)) type.dtype = DType::kF32;
    program.outputs_.push_back({output.name, type});
  }
  if (!package.config.contains("model_type")) program.table_rows_ = TableRows(*graph);
  return program;
}

absl::StatusOr<TensorMap> Program::Run(const TensorMap& inputs) const {
  for (const auto& [name, tensor] : inputs) {
    if (std::ranges::count(inputs_, name, &Port::name) == 0)
      return InvalidArgument("there is no input `", name, "`; the inputs are ", Describe(inputs_));
  }
  TensorMap converted;
  for (const auto& [name, type] : inputs_) {
    const auto given = inputs.find(name);
    if (given == inputs.end())
      return InvalidArgument("`", name, "` is missing; the inputs are ", Describe(inputs_));
    const Tensor& tensor = given->second;
    if (tensor.shape() != type.shape || (IsFloat(tensor.dtype()) && !IsFloat(type.dtype))) {
      return InvalidArgument("`", name, "` is ", ToString(tensor.type()),
                             ", and the program was compiled for ", ToString(type));
    }
    if (const auto rows = table_rows_.find(name); rows != table_rows_.end()) {
      NPUKIT_RETURN_IF_ERROR(CheckRange(name, tensor, 0, rows->second - 1));
    } else if (!IsFloat(type.dtype)) {
      NPUKIT_RETURN_IF_ERROR(CheckRange(name, tensor, INT32_MIN, INT32_MAX));
    }
    converted[name] = tensor.As(type.dtype);
  }
  NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, module_.Run(kProgramGraph, converted));
  if (TakeGuard(outputs, kIndexGuard))
    return InvalidArgument("with these inputs the program takes an index outside its axis");
  if (TakeGuard(outputs, kIntegerGuard)) {
    return absl::OutOfRangeError(
        "with these inputs the program computes with an integer of 2^24 or more, and devices hold "
        "its integers as fp32, in which that is not exact");
  }
  for (const auto& [name, type] : outputs_) outputs[name] = outputs[name].As(type.dtype);
  return outputs;
}

}  // namespace npukit
