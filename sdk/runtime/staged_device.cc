#include "sdk/runtime/staged_device.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sdk/base/json.h"
#include "sdk/base/status.h"
#include "sdk/device/backend.h"
#include "sdk/runtime/stages.h"

namespace npukit {

namespace {

constexpr std::string_view kStagesCounter = "pipeline_stages";

// Times are in simulated seconds, and stay 0 on a device that counts none.
struct Stage {
  double BusySeconds() const { return device.ReadCounters()["seconds"]; }

  // Makes a call of the device, which starts once the stage is free and not before `earliest`.
  template <typename Call>
  auto Timed(double earliest, const Call& call) {
    const double before = BusySeconds();
    auto result = call();
    free_at = std::max(free_at, earliest) + (BusySeconds() - before);
    return result;
  }

  Device device;
  double free_at = 0;
};

struct Pipeline {
  std::vector<Stage> stages;
  double host_time = 0;
};

// It has a copy on each stage that an execution has needed it on.
class StagedBuffer : public BackendBuffer {
 public:
  StagedBuffer(Pipeline& pipeline, const BufferOptions& options)
      : pipeline_(pipeline), options_(options) {}

  absl::Status Write(int64_t offset, std::span<const std::byte> bytes) override {
    if (copies_.empty())
      early_writes_.emplace_back(offset, std::vector(bytes.begin(), bytes.end()));
    for (const auto& copy : copies_) {
      NPUKIT_RETURN_IF_ERROR(pipeline_.stages[copy.first].Timed(
          pipeline_.host_time, [&] { return copy.second.Write(offset, bytes); }));
    }
    return absl::OkStatus();
  }

  absl::Status Read(int64_t offset, std::span<std::byte> bytes) override {
    if (copies_.empty()) NPUKIT_RETURN_IF_ERROR(Place({0}));
    Stage& stage = pipeline_.stages[copies_.begin()->first];
    NPUKIT_RETURN_IF_ERROR(stage.Timed(
        pipeline_.host_time, [&] { return copies_.begin()->second.Read(offset, bytes); }));
    pipeline_.host_time = stage.free_at;
    return absl::OkStatus();
  }

  absl::Status CopyFrom(int64_t offset, BackendBuffer& source, int64_t source_offset,
                        int64_t size) override {
    if (&source != this || copies_.size() != 1)
      return BackendBuffer::CopyFrom(offset, source, source_offset, size);
    const Buffer& only = copies_.begin()->second;
    return pipeline_.stages[copies_.begin()->first].Timed(
        pipeline_.host_time, [&] { return only.CopyFrom(offset, only, source_offset, size); });
  }

  // A constant may gain copies at any time. Any other buffer gets all of its own at once.
  absl::Status Place(const std::vector<size_t>& stages) {
    const bool is_fixed = !copies_.empty() && is_written_;
    for (const size_t stage : stages) {
      if (copies_.contains(stage)) continue;
      if (is_fixed)
        return Unsupported("the graphs of a pipeline need one buffer on different stages");
      NPUKIT_ASSIGN_OR_RETURN(copies_[stage],
                              pipeline_.stages[stage].device.CreateBuffer(options_));
    }
    for (const auto& [offset, bytes] : std::exchange(early_writes_, {}))
      NPUKIT_RETURN_IF_ERROR(Write(offset, bytes));
    return absl::OkStatus();
  }

  void MarkWritten() { is_written_ = true; }
  const Buffer& On(size_t stage) const { return copies_.at(stage); }

 private:
  Pipeline& pipeline_;
  BufferOptions options_;
  std::map<size_t, Buffer> copies_;
  std::vector<std::pair<int64_t, std::vector<std::byte>>> early_writes_;
  bool is_written_ = false;
};

class StagedExecutable : public BackendExecutable {
 public:
  explicit StagedExecutable(Pipeline& pipeline) : pipeline_(pipeline) {}

  absl::Status Compile(const Graph& graph) {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Graph> graphs,
                            CutIntoStages(graph, std::ssize(pipeline_.stages)));
    std::map<std::string, size_t> parameters;
    std::map<std::string, size_t> outputs;
    for (const ValueId id : graph.Parameters()) {
      parameters[graph.nodes[id].name] = arguments_.size();
      arguments_.push_back({.is_weight = graph.nodes[id].op == Op::kWeight});
    }
    for (const Output& output : graph.outputs) {
      outputs[output.name] = arguments_.size();
      arguments_.emplace_back();
    }
    for (const Graph& own : graphs) {
      const size_t stage = parts_.size();
      const Device& device = pipeline_.stages[stage].device;
      Part& part = parts_.emplace_back();
      NPUKIT_ASSIGN_OR_RETURN(part.executable,
                              WithContext(device.Compile(own), absl::StrCat("stage ", stage)));
      const auto add = [&](const std::map<std::string, size_t>& known, const std::string& name,
                           const TensorType& type, std::vector<Port>& ports) {
        Port& port = ports.emplace_back(Port{.name = name, .type = type});
        if (known.contains(name)) {
          port.argument = known.at(name);
          arguments_[known.at(name)].stages.push_back(stage);
          return absl::OkStatus();
        }
        NPUKIT_ASSIGN_OR_RETURN(port.passed, device.CreateBuffer({.size = type.bytes()}));
        return absl::OkStatus();
      };
      for (const ValueId id : own.Parameters())
        NPUKIT_RETURN_IF_ERROR(add(parameters, own.nodes[id].name, own.type(id), part.parameters));
      for (const Output& output : own.outputs)
        NPUKIT_RETURN_IF_ERROR(add(outputs, output.name, own.type(output.value), part.outputs));
    }
    return absl::OkStatus();
  }

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    std::vector<StagedBuffer*> buffers;
    for (const auto list : {parameters, outputs}) {
      for (BackendBuffer* buffer : list) {
        const Argument& argument = arguments_[buffers.size()];
        buffers.push_back(static_cast<StagedBuffer*>(buffer));
        NPUKIT_RETURN_IF_ERROR(buffers.back()->Place(argument.stages));
        if (!argument.is_weight) buffers.back()->MarkWritten();
      }
    }
    TensorMap passed;
    double ready = pipeline_.host_time;
    for (size_t index = 0; index < parts_.size(); ++index) {
      Stage& stage = pipeline_.stages[index];
      NPUKIT_RETURN_IF_ERROR(stage.Timed(ready, [&] { return Run(index, buffers, passed); }));
      ready = stage.free_at;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Disassemble() const override {
    std::string text;
    for (size_t index = 0; index < parts_.size(); ++index) {
      NPUKIT_ASSIGN_OR_RETURN(const std::string own, parts_[index].executable.Disassemble());
      absl::StrAppend(&text, "stage ", index, "\n", own);
    }
    return text;
  }

 private:
  // A parameter or an output of the whole graph.
  struct Argument {
    std::vector<size_t> stages;
    bool is_weight = false;
  };

  // One of a stage's graph: an argument, or else a value that is passed between stages.
  struct Port {
    std::string name;
    TensorType type;
    std::optional<size_t> argument;
    Buffer passed;
  };

  struct Part {
    Executable executable;
    std::vector<Port> parameters;
    std::vector<Port> outputs;
  };

  absl::Status Run(size_t stage, std::span<StagedBuffer* const> buffers, TensorMap& passed) const {
    const Part& part = parts_[stage];
    const auto bind = [&](const std::vector<Port>& ports) {
      std::vector<Buffer> bound;
      bound.reserve(ports.size());
      for (const Port& port : ports)
        bound.push_back(port.argument.has_value() ? buffers[*port.argument]->On(stage)
                                                  : port.passed);
      return bound;
    };
    for (const Port& port : part.parameters) {
      if (!port.argument.has_value())
        NPUKIT_RETURN_IF_ERROR(port.passed.Write(0, passed.at(port.name).bytes()));
    }
    NPUKIT_RETURN_IF_ERROR(part.executable.Execute(bind(part.parameters), bind(part.outputs)));
    for (const Port& port : part.outputs) {
      if (port.argument.has_value()) continue;
      NPUKIT_ASSIGN_OR_RETURN(passed[port.name], port.passed.ReadTensor(port.type));
    }
    return absl::OkStatus();
  }

  Pipeline& pipeline_;
  std::vector<Argument> arguments_;
  std::vector<Part> parts_;
};

// The ABI has no way to hand the devices to `open`.
thread_local Pipeline opening;

class StagedBackend : public Backend {
 public:
  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& options) {
    return std::make_unique<StagedBackend>();
  }

  // Each stage enforces its own limits.
  DeviceInfo Describe() const override {
    DeviceInfo info = pipeline_.stages[0].device.info();
    info.fingerprint = "pipeline";
    info.limits.clear();
    return info;
  }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    return std::make_unique<StagedBuffer>(pipeline_, options);
  }

  absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) override {
    auto executable = std::make_unique<StagedExecutable>(pipeline_);
    NPUKIT_RETURN_IF_ERROR(executable->Compile(graph));
    return executable;
  }

  // Work is summed. Time, and what follows from time alone, goes by the pipeline's clock.
  Counters ReadCounters() const override {
    const auto count = static_cast<double>(pipeline_.stages.size());
    Counters sums = {{std::string(kStagesCounter), count}};
    double end = 0;
    for (const Stage& stage : pipeline_.stages) {
      end = std::max(end, stage.free_at);
      for (const auto& [name, value] : stage.device.ReadCounters())
        sums[name] = name == "peak_memory_bytes" ? std::max(sums[name], value) : sums[name] + value;
    }
    if (end == 0) return sums;
    const double stretch = end * count / sums["seconds"];
    sums["estimated_joules"] += (stretch - 1) * sums["static_joules"];
    for (const char* name : {"peak_matrix_flops", "peak_dram_bytes", "static_joules"})
      sums[name] *= stretch;
    for (const char* name : {"cycles", "seconds"}) sums[name] *= stretch / count;
    return sums;
  }

  absl::StatusOr<std::string> Report(std::string_view kind) override {
    if (kind == "spec") return pipeline_.stages[0].device.Report("spec");
    if (kind == "html" || kind == "trace") {
      return Unsupported("a pipeline has no \"", kind,
                         "\" report; see one stage alone with `num_hidden_layers`");
    }
    std::string table;
    Json all;
    for (size_t i = 0; i < pipeline_.stages.size(); ++i) {
      NPUKIT_ASSIGN_OR_RETURN(const std::string own,
                              pipeline_.stages[i].device.Report(std::string(kind)));
      absl::StrAppend(&table, i == 0 ? "" : "\n", "stage ", i, "\n", own);
      if (kind == "table") continue;
      NPUKIT_ASSIGN_OR_RETURN(Json json, Json::Parse(own));
      all.Append(std::move(json));
    }
    return kind == "table" ? table : Json::Object({{"stages", all}}).Dump(1);
  }

 private:
  Pipeline pipeline_ = std::exchange(opening, {});
};

}  // namespace

absl::StatusOr<Device> OpenStages(const Plugin& plugin, int64_t stages) {
  const std::vector<int32_t>& chips = plugin.options.chip_ids;
  if (std::ssize(chips) % stages != 0)
    return InvalidArgument(chips.size(), " chips do not make ", stages, " equal stages");
  const int64_t width = std::ssize(chips) / stages;
  Pipeline pipeline;
  Plugin one = plugin;
  for (auto first = chips.begin(); first != chips.end(); first += width) {
    one.options.chip_ids.assign(first, first + width);
    NPUKIT_ASSIGN_OR_RETURN(pipeline.stages.emplace_back().device, Device::Open(one));
  }
  opening = std::move(pipeline);
  return Device::Open({BackendApi<&StagedBackend::Open>(), one.options});
}

int64_t StagesOf(const Device& device) {
  if (device.info().fingerprint != "pipeline") return 1;
  return static_cast<int64_t>(device.ReadCounters()[std::string(kStagesCounter)]);
}

}  // namespace npukit
