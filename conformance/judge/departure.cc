#include "conformance/judge/departure.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "conformance/judge/interposer.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/device/backend.h"
#include "sdk/ir/liveness.h"
#include "sdk/tensor/layout.h"

namespace npukit::conformance {
namespace {

struct Search {
  const Plugin& device;
  const Plugin& reference;
  const Rules& rules;
  int executions = 0;
  std::optional<Departure> found;
};

class ExaminedExecutable : public BackendExecutable {
 public:
  ExaminedExecutable(Search& search, Graph graph) : search_(search), graph_(std::move(graph)) {}

  absl::Status Compile(const Device& device) {
    std::vector<bool> is_output(graph_.nodes.size());
    for (const Output& output : graph_.outputs) is_output[output.value] = true;
    for (ValueId id = 0; graph_.chips == 1 && id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      if (is_output[id] || node.is_parameter() || UpdatesState(node.op)) continue;
      graph_.outputs.push_back({absl::StrCat("examined.", id), id});
      NPUKIT_ASSIGN_OR_RETURN(added_outputs_.emplace_back(),
                              device.CreateBuffer({.size = node.type.bytes()}));
    }
    NPUKIT_ASSIGN_OR_RETURN(executable_, device.Compile(graph_));
    return absl::OkStatus();
  }

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    const std::vector<Buffer> bound = Unwrap(parameters);
    std::vector<Buffer> results = Unwrap(outputs);
    results.insert(results.end(), added_outputs_.begin(), added_outputs_.end());
    ++search_.executions;

    values_.assign(graph_.chips, std::vector<Tensor>(graph_.nodes.size()));
    const std::vector<ValueId> ids = graph_.Parameters();
    for (size_t i = 0; i < ids.size(); ++i) {
      NPUKIT_ASSIGN_OR_RETURN(
          const Tensor whole,
          ForwardedBuffer::Of(parameters[i]).Snapshot(graph_.BufferType(ids[i])));
      for (int chip = 0; chip < graph_.chips; ++chip) {
        values_[chip][ids[i]] = graph_.nodes[ids[i]].is_sharded() ? whole.Row(chip) : whole;
      }
    }
    NPUKIT_RETURN_IF_ERROR(executable_.Execute(bound, results));
    if (graph_.chips == 1) NPUKIT_RETURN_IF_ERROR(Observe(bound, results));
    for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) {
      for (int chip = 0; chip < graph_.chips && Computes(graph_.nodes[id].op); ++chip) {
        NPUKIT_RETURN_IF_ERROR(Examine(id, chip));
      }
    }
    values_.clear();
    return absl::OkStatus();
  }

 private:
  // Reads the outputs, and for each state, the result of its last kv_write.
  absl::Status Observe(std::span<const Buffer> parameters, std::span<const Buffer> results) {
    std::vector<Tensor>& values = values_[0];
    for (size_t i = 0; i < results.size(); ++i) {
      const ValueId id = graph_.outputs[i].value;
      NPUKIT_ASSIGN_OR_RETURN(values[id], results[i].ReadTensor(graph_.type(id)));
    }
    const std::vector<ValueId> storage = AnalyzeLiveness(graph_).storage;
    std::vector<ValueId> last_write(graph_.nodes.size(), kNoValue);
    for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) {
      if (UpdatesState(graph_.nodes[id].op)) last_write[storage[id]] = id;
    }
    const std::vector<ValueId> ids = graph_.Parameters();
    for (size_t i = 0; i < ids.size(); ++i) {
      const ValueId id = last_write[ids[i]];
      if (id == kNoValue) continue;
      NPUKIT_ASSIGN_OR_RETURN(values[id], parameters[i].ReadTensor(graph_.type(id)));
    }
    return absl::OkStatus();
  }

  OpProblem ProblemOf(const Node& node, int chip) const {
    OpProblem problem = OpProblem::Of(node, {});
    if (IsCollective(node.op) && graph_.chips > 1) {
      std::vector<Tensor> parts(graph_.chips);
      for (int i = 0; i < graph_.chips; ++i) parts[i] = values_[i][node.operands[0]];
      problem.operands = {{Stack(parts), Op::kWeight}};
      // Routes change no sum.
      problem.operands.resize(node.operands.size());
      problem.chips = graph_.chips;
      return problem;
    }
    for (const ValueId id : node.operands) {
      Operand& operand = problem.operands.emplace_back();
      if (id == kNoValue) continue;
      const Node& source = graph_.nodes[id];
      operand.value = values_[chip][id];
      if (source.is_parameter()) operand.kind = source.op;
      if (UpdatesState(source.op)) operand.kind = Op::kState;
    }
    return problem;
  }

  // Aborts the workload if the value departs.
  absl::Status Examine(ValueId id, int chip) {
    const Node& node = graph_.nodes[id];
    OpProblem problem = ProblemOf(node, chip);
    TensorMap results;
    const bool observed = values_[chip][id].elements() > 0;
    if (!observed) {
      NPUKIT_ASSIGN_OR_RETURN(results, Solve(search_.device, problem));
    }
    for (int i = 0; i <= FurtherResults(node.op); ++i) {
      Tensor& result = results[std::string(
          i == 0 ? kFirstResult : DefinitionOf(node.op).further_results[i - 1].name)];
      if (observed) result = values_[chip][id + i];
      values_[chip][id + i] = result;
    }
    NPUKIT_ASSIGN_OR_RETURN(const Judgement judgement,
                            JudgeOp(search_.reference, problem, results, search_.rules));
    if (judgement.passed()) return absl::OkStatus();
    // A weight is borrowed from the workload, which is about to end.
    for (Operand& operand : problem.operands) {
      Tensor copy = Tensor::Uninitialized(operand.value.type());
      std::ranges::copy(operand.value.bytes(), copy.mutable_bytes().begin());
      operand.value = copy;
    }
    search_.found = {absl::StrCat("%", id, " \"", node.name, "\" of graph ", graph_.name,
                                  ", execution ", search_.executions),
                     judgement.failure, std::move(problem)};
    return absl::AbortedError("an op departed");
  }

  Search& search_;
  Graph graph_;
  std::vector<Buffer> added_outputs_;
  Executable executable_;

  // By chip, then by value, during an execution. One without elements was not observed.
  std::vector<std::vector<Tensor>> values_;
};

}  // namespace

absl::StatusOr<std::optional<Departure>> FindDeparture(const Plugin& device,
                                                       const Plugin& reference,
                                                       const Workload& workload,
                                                       const Rules& rules) {
  Search search{device, reference, rules};
  const Interposer examine =
      [&](const Plugin&, const Device& opened,
          const Graph& graph) -> absl::StatusOr<std::unique_ptr<BackendExecutable>> {
    auto executable = std::make_unique<ExaminedExecutable>(search, graph);
    NPUKIT_RETURN_IF_ERROR(executable->Compile(opened));
    return executable;
  };
  absl::Status status = RunThrough(examine, device, workload).status();
  if (!search.found && !status.ok()) return status;
  return std::move(search.found);
}

}  // namespace npukit::conformance
