#include "simulator/backend.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "sdk/base/checksum.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"
#include "sdk/device/backend.h"
#include "sdk/device/numerics.h"
#include "sdk/device/optional_features.h"
#include "simulator/codegen/codegen.h"
#include "simulator/dram.h"
#include "simulator/execution/executor.h"
#include "simulator/expert_load.h"
#include "simulator/isa/disassembler.h"
#include "simulator/report/html_page.h"
#include "simulator/report/profile.h"
#include "simulator/report/profiler.h"
#include "simulator/report/trace.h"
#include "simulator/spec/presets.h"
#include "simulator/timing/busiest_chip.h"
#include "simulator/timing/performance_counters.h"
#include "simulator/timing/timer.h"

namespace npukit::sim {
namespace {

constexpr int kMaxThreads = 256;

struct Settings {
  std::string spec = "atom";
  SpecOverrides overrides;
  bool timing_only = false;
  bool hazard_check = false;
  bool profile = false;
  bool trace = false;
  bool declare = true;
  bool sampling = false;
  double routing_skew = 0.5;
  uint32_t routing_seed = 0;
  int64_t trace_commands = ProfilerOptions().max_traced_commands;
};

absl::StatusOr<Settings> ParseSettings(const DeviceOptions& options) {
  Settings settings;
  const std::map<std::string_view, bool*> switches = {
      {"timing_only", &settings.timing_only}, {"hazard_check", &settings.hazard_check},
      {"profile", &settings.profile},         {"trace", &settings.trace},
      {"declare", &settings.declare},         {"sampling", &settings.sampling}};
  for (const auto& [key, value] : options.settings) {
    if (key == "spec") {
      settings.spec = value;
    } else if (key.starts_with("spec.")) {
      settings.overrides[key.substr(key.find('.') + 1)] = value;
    } else if (key == "routing_skew") {
      double& skew = settings.routing_skew;
      if (!absl::SimpleAtod(value, &skew) || !std::isfinite(skew) || skew < 0 || skew > 8)
        return InvalidArgument("the setting ", key, " is \"", value, "\"; it must be from 0 to 8");
    } else if (key == "routing_seed") {
      if (!absl::SimpleAtoi(value, &settings.routing_seed))
        return InvalidArgument("the setting ", key, " is \"", value,
                               "\"; it must be a whole number from 0 to 2^32 - 1");
    } else if (key == "trace_commands") {
      if (!absl::SimpleAtoi(value, &settings.trace_commands) || settings.trace_commands < 0)
        return InvalidArgument("the setting ", key, " is \"", value, "\"; it must be a count");
    } else if (!switches.contains(key)) {
      std::vector<std::string_view> known = {"spec", "spec.FIELD", "routing_skew", "routing_seed",
                                             "trace_commands"};
      for (const auto& [name, on] : switches) known.push_back(name);
      return Unsupported("the simulator has no setting \"", key, "\"", DidYouMean(key, known),
                         "; it has ", absl::StrJoin(known, ", "));
    } else if (!absl::SimpleAtob(value, switches.at(key))) {
      return InvalidArgument("the setting ", key, " is \"", value, "\"; it must be 0 or 1");
    }
  }
  return settings;
}

// What the executables of one device share.
struct Machine {
  Machine(Settings options, const Spec& spec, const Numerics& numerics, int chips, int threads)
      : settings(std::move(options)),
        counters{.spec = spec, .chips = chips},
        profiler(counters, {.profile = settings.profile,
                            .trace = settings.trace,
                            .max_traced_commands = settings.trace_commands}),
        dram(counters),
        executor(settings.timing_only ? 1 : threads, numerics) {}

  Settings settings;
  PerformanceCounters counters;
  Profiler profiler;
  Dram dram;
  Executor executor;
  ExpertLoad expert_load{settings.routing_skew, settings.routing_seed};
  ZeroedMemory arena;
  ZeroedMemory shared_memory;
  AddressMap memory;
};

class TileExecutable : public BackendExecutable {
 public:
  TileExecutable(Machine& machine, const Graph& graph, Program program)
      : machine_(machine),
        graph_(graph),
        program_(std::make_shared<Program>(std::move(program))),
        indices_(*program_, ExecutionPlan::Part::kIndices),
        values_(*program_, ExecutionPlan::Part::kValues),
        grouping_(*program_, ExecutionPlan::Part::kGrouping),
        timer_(machine.counters.spec, *program_) {
    for (const ValueId id : graph.Parameters()) buffer_types_.push_back(graph.type(id).dtype);
    for (const Output& output : graph.outputs)
      buffer_types_.push_back(graph.type(output.value).dtype);
  }
  TileExecutable(const TileExecutable&) = delete;
  TileExecutable& operator=(const TileExecutable&) = delete;
  ~TileExecutable() override { machine_.dram.RemoveArena(program_->arena_bytes); }

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    Machine& m = machine_;
    Bind(parameters, outputs);
    // Timing depends only on i32 values that need no floats, such as spans, so those come first.
    m.executor.Run(indices_, m.memory);
    // Where floats decide addresses or loops, the timing waits for them.
    const bool values_first = program_->floats_steer && !m.settings.timing_only;
    if (values_first) m.executor.Run(values_, m.memory);
    for (const Routing& routing : program_->routings) {
      if (m.settings.timing_only && routing.from_floats)
        m.expert_load.Draw(routing, m.memory, program_->chips);
      m.expert_load.Count(routing, m.memory);
    }
    if (m.settings.timing_only) {
      // Only the table of the chip that is timed is read.
      m.executor.RunOn(grouping_, m.memory, [&](const Kernel& kernel) {
        return kernel.routing < 0
                   ? -1
                   : FindBusiestChip(program_->routings[kernel.routing], program_->chips, m.memory)
                         .chip;
      });
    }
    NPUKIT_RETURN_IF_ERROR(m.settings.timing_only || values_first ? Time() : TimeAndCompute());
    m.profiler.Record(program_, timer_.timeline());
    m.counters.AddExecution(timer_.timeline(), MeanWork(*program_, m.memory, timer_.timeline()));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Disassemble() const override { return sim::Disassemble(*program_); }

 private:
  absl::Status Time() {
    const Settings& settings = machine_.settings;
    if (settings.hazard_check) return timer_.TimeAndCheck(machine_.memory);
    return settings.sampling && !settings.trace ? timer_.TimeOrPredict(machine_.memory)
                                                : timer_.Time(machine_.memory);
  }

  // A program that the timing refuses should not first take long over its values, so the two
  // overlap only once it has been timed.
  absl::Status TimeAndCompute() {
    if (!has_been_timed_ || machine_.settings.hazard_check) {
      NPUKIT_RETURN_IF_ERROR(Time());
      has_been_timed_ = true;
      machine_.executor.Run(values_, machine_.memory);
      return absl::OkStatus();
    }
    absl::Status status;
    machine_.executor.RunBeside(values_, machine_.memory, [&] { status = Time(); });
    return status;
  }

  void Bind(std::span<BackendBuffer* const> parameters, std::span<BackendBuffer* const> outputs) {
    Machine& m = machine_;
    m.memory.buffers.assign(buffer_types_.size(), {});
    for (size_t i = 0; i < buffer_types_.size(); ++i) {
      const bool is_output = i >= parameters.size();
      auto& buffer =
          static_cast<DramBuffer&>(is_output ? *outputs[i - parameters.size()] : *parameters[i]);
      if (!m.settings.timing_only || buffer_types_[i] == DType::kI32) {
        m.memory.buffers[i] = buffer.Bind();
      } else if (is_output) {
        buffer.Clear(graph_.type(graph_.outputs[i - parameters.size()].value).bytes());
      }
    }
    const auto bind = [&](ZeroedMemory& memory, int64_t bytes) {
      return Binding{memory.Reserve(bytes * program_->chips), bytes};
    };
    m.memory.arena = bind(m.arena, program_->arena_bytes);
    m.memory.shared = bind(m.shared_memory, m.settings.timing_only ? 0 : program_->shared_bytes);
  }

  Machine& machine_;
  const Graph& graph_;
  std::shared_ptr<const Program> program_;
  ExecutionPlan indices_;
  ExecutionPlan values_;
  ExecutionPlan grouping_;
  Timer timer_;
  bool has_been_timed_ = false;
  std::vector<DType> buffer_types_;
};

class Simulator : public Backend {
 public:
  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& options) {
    NPUKIT_ASSIGN_OR_RETURN(const Settings settings, ParseSettings(options));
    NPUKIT_ASSIGN_OR_RETURN(const LoadedSpec spec, LoadSpec(settings.spec, settings.overrides));
    NPUKIT_ASSIGN_OR_RETURN(const Numerics numerics, Numerics::Parse(spec.spec.numerics));
    const int threads = options.host_threads > 0 ? options.host_threads : AvailableThreads();
    return std::make_unique<Simulator>(settings, spec, numerics, options.chip_ids.size(),
                                       std::min(threads, kMaxThreads));
  }

  Simulator(const Settings& settings, const LoadedSpec& spec, const Numerics& numerics, int chips,
            int threads)
      : spec_text_(spec.text), machine_(settings, spec.spec, numerics, chips, threads) {}

  DeviceInfo Describe() const override {
    const Spec& spec = machine_.counters.spec;
    const bool declares = machine_.settings.declare;
    // An executable is stored as its graph, so any spec can load it.
    return {.name = "sim:" + spec.name,
            .vendor = "npukit",
            .version = "1",
            .fingerprint = "npukit-simulator-1",
            .precisions = {"fp32", "bf16", "fp16"},
            .features = OptionalFeatures(),
            .memory_bytes = spec.dram.bytes,
            .op_set = kNewestOpSet,
            .limits = declares ? spec.limits : "",
            .numerics = declares ? spec.numerics : "",
            .driver_version = "npukit-simulator-1",
            // The spec is all that a simulated chip has of its own.
            .firmware_version = absl::StrFormat("spec-%016x", Checksum(spec_text_))};
  }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    return DramBuffer::Create(machine_.dram, options);
  }

  absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) override {
    int64_t parameters = 0;
    int64_t largest = 0;
    for (const Node& node : graph.nodes) {
      if (node.is_parameter())
        parameters = std::min(parameters + node.type.bytes(), int64_t{1} << 62);
      largest = std::max(largest, node.type.bytes());
    }
    NPUKIT_RETURN_IF_ERROR(
        machine_.dram.CheckFits("graph " + graph.name, std::max(parameters, largest)));
    NPUKIT_ASSIGN_OR_RETURN(Program program, GenerateProgram(machine_.counters.spec, graph));
    NPUKIT_RETURN_IF_ERROR(machine_.dram.AddArena(graph.name, program.arena_bytes));
    return std::make_unique<TileExecutable>(machine_, graph, std::move(program));
  }

  int64_t WorkspaceBytes() const override { return machine_.dram.LargestArena(); }

  Counters ReadCounters() const override { return machine_.counters.ToCounters(); }

  absl::StatusOr<std::string> Report(std::string_view kind) override {
    if (kind == "spec") return spec_text_;
    if (kind == "experts") return machine_.expert_load.ToJson();
    const std::map<std::string_view, std::string (*)(const Profiler&)> reports = {
        {"profile", ProfileJson},
        {"table", ProfileTable},
        {"html", ProfilePage},
        {"trace", TraceJson}};
    if (!reports.contains(kind)) {
      return Unsupported("the simulator has no \"", kind,
                         "\" report; it has spec, experts, profile, table, html and trace");
    }
    if (!(kind == "trace" ? machine_.settings.trace : machine_.settings.profile)) {
      return InvalidArgument("the \"", kind, "\" report needs the device to be opened with ",
                             kind == "trace" ? "trace=1" : "profile=1");
    }
    return reports.at(kind)(machine_.profiler);
  }

 private:
  std::string spec_text_;
  Machine machine_;
};

}  // namespace

const NpukitDeviceApi* SimulatorApi() { return BackendApi<&Simulator::Open>(); }

}  // namespace npukit::sim
