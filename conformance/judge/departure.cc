#include "conformance/judge/departure.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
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
  int executions = 0;
  std::optional<Departure> found;
};

// The ABI has no way to hand a context to `open`.
thread_local Search* current_search = nullptr;

struct ForwardedBuffer : BackendBuffer {
  static ForwardedBuffer& Of(BackendBuffer* buffer) {
    return *static_cast<ForwardedBuffer*>(buffer);
  }

  absl::Status Write(int64_t offset, std::span<const std::byte> bytes) override {
    return buffer.Write(offset, bytes);
  }
  absl::Status Read(int64_t offset, std::span<std::byte> bytes) override {
    return buffer.Read(offset, bytes);
  }
  absl::Status CopyFrom(int64_t offset, BackendBuffer& source, int64_t source_offset,
                        int64_t size) override {
    return buffer.CopyFrom(offset, Of(&source).buffer, source_offset, size);
  }

  absl::StatusOr<Tensor> Snapshot(const TensorType& type) const {
    if (constant_data != nullptr) return Tensor::View(type, constant_data, nullptr);
    return buffer.ReadTensor(type);
  }

  Buffer buffer;
  const void* constant_data = nullptr;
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
  static std::vector<Buffer> Unwrap(std::span<BackendBuffer* const> buffers) {
    std::vector<Buffer> unwrapped;
    for (BackendBuffer* buffer : buffers) unwrapped.push_back(ForwardedBuffer::Of(buffer).buffer);
    return unwrapped;
  }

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
                            JudgeOp(search_.reference, problem, results));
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

class ExaminingBackend : public Backend {
 public:
  ExaminingBackend(Search& search, Device device) : search_(search), device_(std::move(device)) {}

  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& options) {
    if (current_search == nullptr) return absl::InternalError("no search runs on this thread");
    NPUKIT_ASSIGN_OR_RETURN(Device device, Device::Open({current_search->device.api, options}));
    return std::make_unique<ExaminingBackend>(*current_search, std::move(device));
  }

  DeviceInfo Describe() const override {
    DeviceInfo info = device_.info();
    info.fingerprint = "examined";
    return info;
  }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    auto forwarded = std::make_unique<ForwardedBuffer>();
    NPUKIT_ASSIGN_OR_RETURN(forwarded->buffer, device_.CreateBuffer(options));
    forwarded->constant_data = options.constant_data;
    return forwarded;
  }

  absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) override {
    auto executable = std::make_unique<ExaminedExecutable>(search_, graph);
    NPUKIT_RETURN_IF_ERROR(executable->Compile(device_));
    return executable;
  }

 private:
  Search& search_;
  Device device_;
};

}  // namespace

absl::StatusOr<std::optional<Departure>> FindDeparture(const Plugin& device,
                                                       const Plugin& reference,
                                                       const Workload& workload) {
  Search search{device, reference};
  current_search = &search;
  const absl::Cleanup forget = [] { current_search = nullptr; };
  absl::Status status = workload({BackendApi<&ExaminingBackend::Open>(), device.options}).status();
  if (!search.found && !status.ok()) return status;
  return std::move(search.found);
}

}  // namespace npukit::conformance
