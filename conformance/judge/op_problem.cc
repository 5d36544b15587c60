#include "conformance/judge/op_problem.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <numeric>
#include <utility>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"
#include "sdk/tensor/safetensors.h"

namespace npukit::conformance {
namespace {

constexpr std::byte kGuard{0xFF};
constexpr std::string_view kGraphFile = "graph.txt";
constexpr std::string_view kOperandsFile = "operands.safetensors";
constexpr int64_t kMaxGraphBytes = 1 << 20;

void AddProblem(const OpProblem& problem, const std::string& prefix, GraphBuilder& builder,
                FilledGraph& program) {
  const OpDefinition& definition = DefinitionOf(problem.op);
  Node node{.op = problem.op, .attributes = problem.attributes, .type = {problem.result}};
  for (size_t i = 0; i < problem.operands.size(); ++i) {
    const Operand& operand = problem.operands[i];
    if (!operand.present()) {
      node.operands.push_back(kNoValue);
      continue;
    }
    Node parameter{.op = operand.kind,
                   .type = operand.value.type(),
                   .name = definition.variadic ? absl::StrCat(prefix, "x", i)
                                               : absl::StrCat(prefix, definition.operands[i].name)};
    if (problem.chips > 1) {
      parameter.attributes["sharded"] = int64_t{1};
      parameter.type = operand.value.Row(0).type();
    }
    program.parameters[parameter.name] = operand.value;
    node.operands.push_back(builder.Add(std::move(parameter)));
  }
  const ValueId y = builder.Add(std::move(node));
  if (!definition.updates_state) builder.AddOutput(prefix + kFirstResult, y);
  for (int i = 0; i < FurtherResults(problem.op); ++i)
    builder.AddOutput(absl::StrCat(prefix, definition.further_results[i].name),
                      builder.Result(y, i + 1));
}

absl::StatusOr<FilledGraph> ProgramOf(const OpProblem& problem) {
  GraphBuilder builder(std::string(NameOf(problem.op)), problem.chips);
  FilledGraph program;
  AddProblem(problem, "", builder, program);
  NPUKIT_ASSIGN_OR_RETURN(program.graph, std::move(builder).Finish());
  return program;
}

// Holds `contents`, or else NaNs, and then the guard.
absl::StatusOr<Buffer> GuardedBuffer(const Device& device, int64_t size,
                                     std::span<const std::byte> contents) {
  std::vector<std::byte> bytes(size + kGuardBytes, kGuard);
  std::ranges::copy(contents, bytes.begin());
  return Upload(device, bytes);
}

absl::Status CheckUntouched(const Buffer& buffer, std::span<const std::byte> contents,
                            std::string_view name) {
  std::vector<std::byte> bytes(buffer.size());
  NPUKIT_RETURN_IF_ERROR(buffer.Read(0, bytes));
  if (std::count(bytes.end() - kGuardBytes, bytes.end(), kGuard) != kGuardBytes) {
    return absl::InternalError(absl::StrCat("the device wrote past the end of \"", name, "\""));
  }
  if (!contents.empty() && std::memcmp(contents.data(), bytes.data(), contents.size()) != 0) {
    return absl::InternalError(absl::StrCat("the device changed the operand \"", name, "\""));
  }
  return absl::OkStatus();
}

}  // namespace

OpProblem OpProblem::Of(const Node& node, std::vector<Operand> operands) {
  return {node.op, std::move(operands), node.attributes, node.type.dtype};
}

absl::StatusOr<FilledGraph> JoinProblems(std::span<const OpProblem> problems) {
  GraphBuilder builder("joined", problems[0].chips);
  FilledGraph program;
  for (size_t i = 0; i < problems.size(); ++i)
    AddProblem(problems[i], absl::StrCat(i, "."), builder, program);
  NPUKIT_ASSIGN_OR_RETURN(program.graph, std::move(builder).Finish());
  return program;
}

absl::StatusOr<Graph> GraphOf(const OpProblem& problem) {
  NPUKIT_ASSIGN_OR_RETURN(FilledGraph program, ProgramOf(problem));
  return std::move(program.graph);
}

Tensor UntouchedZeros(const TensorType& type) {
  const std::shared_ptr<void> memory(std::calloc(type.bytes() + 1, 1), std::free);
  if (memory == nullptr) throw std::bad_alloc();
  return Tensor::View(type, memory.get(), memory);
}

absl::StatusOr<Device> OpenChips(Plugin plugin, int chips) {
  plugin.options.chip_ids.resize(chips);
  std::iota(plugin.options.chip_ids.begin(), plugin.options.chip_ids.end(), 0);
  return Device::Open(plugin);
}

absl::StatusOr<Buffer> Upload(const Device& device, std::span<const std::byte> bytes) {
  NPUKIT_ASSIGN_OR_RETURN(Buffer buffer, device.CreateBuffer({.size = std::ssize(bytes)}));
  NPUKIT_RETURN_IF_ERROR(buffer.Write(0, bytes));
  return buffer;
}

absl::StatusOr<TensorMap> Solve(const Plugin& plugin, const OpProblem& problem) {
  NPUKIT_ASSIGN_OR_RETURN(const FilledGraph program, ProgramOf(problem));
  NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenChips(plugin, problem.chips));
  NPUKIT_ASSIGN_OR_RETURN(TensorMap values, RunGraph(device, program.graph, program.parameters));
  TensorMap results;
  if (UpdatesState(problem.op)) results[kFirstResult] = values[program.graph.nodes[0].name];
  for (const Output& output : program.graph.outputs) results[output.name] = values[output.name];
  return results;
}

absl::StatusOr<TensorMap> SolveGuarded(const Plugin& plugin, const OpProblem& problem) {
  NPUKIT_ASSIGN_OR_RETURN(const FilledGraph program, ProgramOf(problem));
  const std::vector<Node>& nodes = program.graph.nodes;
  NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenChips(plugin, problem.chips));
  NPUKIT_ASSIGN_OR_RETURN(const Executable executable, device.Compile(program.graph));

  // One buffer for each operand, and then one for each output.
  std::vector<Buffer> buffers;
  const size_t count = program.parameters.size();
  for (const Node& node : std::span(nodes).first(count)) {
    const auto bytes = program.parameters.at(node.name).bytes();
    NPUKIT_ASSIGN_OR_RETURN(
        buffers.emplace_back(),
        node.op == Op::kWeight
            ? device.CreateBuffer({std::ssize(bytes), node.is_sharded(), bytes.data()})
            : GuardedBuffer(device, std::ssize(bytes), bytes));
  }
  const std::vector<Output>& outputs = program.graph.outputs;
  for (const Output& output : outputs) {
    NPUKIT_ASSIGN_OR_RETURN(buffers.emplace_back(),
                            GuardedBuffer(device, nodes[output.value].type.bytes(), {}));
  }
  NPUKIT_RETURN_IF_ERROR(
      executable.Execute(std::span(buffers).first(count), std::span(buffers).subspan(count)));

  TensorMap results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [name, value] = outputs[i];
    NPUKIT_RETURN_IF_ERROR(CheckUntouched(buffers[count + i], {}, name));
    NPUKIT_ASSIGN_OR_RETURN(results[name], buffers[count + i].ReadTensor(nodes[value].type));
  }
  for (size_t i = 0; i < count; ++i) {
    const std::string& name = nodes[i].name;
    if (i == 0 && UpdatesState(problem.op)) {
      NPUKIT_RETURN_IF_ERROR(CheckUntouched(buffers[i], {}, name));
      NPUKIT_ASSIGN_OR_RETURN(results[kFirstResult], buffers[i].ReadTensor(nodes[i].type));
    } else if (nodes[i].op != Op::kWeight) {
      NPUKIT_RETURN_IF_ERROR(CheckUntouched(buffers[i], program.parameters.at(name).bytes(), name));
    }
  }
  return results;
}

absl::Status CheckProblemMayReplace(const std::string& directory) {
  if (!IsFile(directory) && !IsDirectory(directory)) return absl::OkStatus();
  NPUKIT_ASSIGN_OR_RETURN(const auto names, ListDirectory(directory));
  for (const std::string& name : names) {
    if (name == kGraphFile || name == kOperandsFile || name == kCaseReproducerFile) continue;
    return InvalidArgument(directory, " holds ", name, "; name a new folder for the reproducer");
  }
  return absl::OkStatus();
}

absl::Status SaveProblem(const OpProblem& problem, const std::string& directory) {
  NPUKIT_RETURN_IF_ERROR(CheckProblemMayReplace(directory));
  NPUKIT_ASSIGN_OR_RETURN(const FilledGraph program, ProgramOf(problem));
  NPUKIT_ASSIGN_OR_RETURN(const auto folder, AtomicDirectory::Create(directory));
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder->staging(), kGraphFile), ToText(program.graph)));
  NPUKIT_RETURN_IF_ERROR(
      SaveSafetensors(JoinPath(folder->staging(), kOperandsFile), program.parameters));
  return folder->Commit();
}

absl::StatusOr<OpProblem> LoadProblem(const std::string& directory) {
  const std::string graph_path = JoinPath(directory, kGraphFile);
  const std::string values_path = JoinPath(directory, kOperandsFile);
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(graph_path, kMaxGraphBytes));
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, WithContext(ParseGraph(text), graph_path));
  NPUKIT_ASSIGN_OR_RETURN(TensorMap values, LoadSafetensors(values_path));
  const auto op = std::ranges::find_if_not(graph.nodes, &Node::is_parameter);
  if (op == graph.nodes.end() || op + 1 + FurtherResults(op->op) != graph.nodes.end()) {
    return InvalidArgument(graph_path, " must hold parameters and then exactly one op");
  }
  OpProblem problem = OpProblem::Of(*op, {});
  problem.chips = graph.chips;
  if (graph.chips > 1 && !IsCollective(problem.op)) {
    return InvalidArgument(graph_path, ": only a collective may span several chips");
  }
  for (const ValueId id : op->operands) {
    Operand& operand = problem.operands.emplace_back();
    if (id == kNoValue) continue;
    const Node& node = graph.nodes[id];
    operand = {values[node.name], node.op};
    if (operand.value.type() != graph.BufferType(id) || node.is_sharded() != (graph.chips > 1)) {
      return InvalidArgument(values_path, " needs \"", node.name, "\" as ",
                             ToString(graph.BufferType(id)),
                             ", sharded if there are several chips");
    }
  }
  return problem;
}

}  // namespace npukit::conformance
