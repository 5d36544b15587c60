#include "sdk/runtime/loaded_module.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sdk/base/byte_size.h"
#include "sdk/base/status.h"
#include "sdk/compiler/legalization.h"
#include "sdk/runtime/execution_hook.h"
#include "sdk/runtime/staged_device.h"
#include "sdk/runtime/stages.h"

namespace npukit {
namespace {

absl::StatusOr<Executable> Prepare(const Module& module, const Graph& graph, const Device& device) {
  const auto stored = module.executables.find(graph.name);
  if (stored != module.executables.end() &&
      module.device_fingerprint == device.info().fingerprint) {
    absl::StatusOr<Executable> loaded = device.Load(stored->second);
    // A stored executable only saves time. If the device refuses it, the graph is compiled afresh.
    if (loaded.ok()) return loaded;
  }
  return device.Compile(graph);
}

absl::StatusOr<Buffer> Upload(const Weight& weight, BufferOptions options, const Device& device) {
  if (!weight.load) return device.CreateBuffer(options);
  NPUKIT_ASSIGN_OR_RETURN(Tensor tensor, weight.Materialize());
  options.constant_data = tensor.bytes().data();
  return device.CreateBuffer(options, std::make_shared<Tensor>(std::move(tensor)));
}

}  // namespace

absl::StatusOr<Device> OpenDevice(Plugin plugin, const ModuleOptions& options) {
  if (!options.device_map.empty())
    plugin.options.chip_ids.assign(options.device_map.begin(), options.device_map.end());
  const int64_t stages = options.pipeline_parallel_size;
  return stages > 1 ? OpenStages(plugin, stages) : Device::Open(plugin);
}

absl::Status CheckFits(const Module& module, const Device& device) {
  if (StagesOf(device) == 1) return CheckFits(module.BytesPerChip(), device);
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Module> stages,
                          CutIntoStages(module, StagesOf(device)));
  for (const Module& stage : stages)
    NPUKIT_RETURN_IF_ERROR(CheckFits(stage.BytesPerChip(), device));
  return absl::OkStatus();
}

absl::Status CheckFits(const Footprint& bytes, const Device& device) {
  const int64_t capacity = device.info().memory_bytes;
  if (bytes.total() <= capacity) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the model is too large for the device: it needs ", ByteSize(bytes.total()),
                   " of memory on each chip (", ByteSize(bytes.weights), " of weights, ",
                   ByteSize(bytes.states), " of cache and ", ByteSize(bytes.activations),
                   " of activations), and ", device.info().name, " has ", ByteSize(capacity),
                   "; use more chips (tensor_parallel_size), quantization, or a smaller KV cache"));
}

absl::StatusOr<LoadedModule> LoadedModule::Load(const Module& given, const Device& device) {
  NPUKIT_ASSIGN_OR_RETURN(const std::optional<Module> legal, Legalize(given, device.info()));
  const Module& module = legal.has_value() ? *legal : given;
  NPUKIT_RETURN_IF_ERROR(CheckFits(module, device));
  LoadedModule loaded;
  loaded.device_ = device;
  for (const Graph& graph : module.graphs) {
    NPUKIT_ASSIGN_OR_RETURN(loaded.graphs_[graph.name].executable, Prepare(module, graph, device));
  }
  for (const Graph& graph : module.graphs) {
    BoundGraph& bound = loaded.graphs_[graph.name];
    for (const ValueId id : graph.Parameters()) {
      NPUKIT_ASSIGN_OR_RETURN(bound.parameters.emplace_back(),
                              loaded.Bind(module, graph, id, bound));
    }
    for (const Output& output : graph.outputs) {
      const TensorType& type = graph.type(output.value);
      bound.output_types.emplace_back(output.name, type);
      NPUKIT_ASSIGN_OR_RETURN(bound.outputs.emplace_back(),
                              device.CreateBuffer({.size = type.bytes()}));
    }
  }
  return loaded;
}

absl::StatusOr<Buffer> LoadedModule::Bind(const Module& module, const Graph& graph, ValueId id,
                                          BoundGraph& bound) {
  const Node& node = graph.nodes[id];
  const BufferOptions options{.size = graph.BufferType(id).bytes(), .sharded = node.is_sharded()};
  if (node.op == Op::kInput) {
    bound.inputs[node.name] = node.type;
    NPUKIT_ASSIGN_OR_RETURN(bound.input_buffers[node.name], device_.CreateBuffer(options));
    return bound.input_buffers[node.name];
  }
  if (node.op == Op::kState) {
    const auto [state, is_new] = states_.try_emplace(node.name, State{.type = node.type});
    if (state->second.type != node.type) {
      return InvalidArgument("the graphs disagree on the type of state ", node.name);
    }
    if (is_new) {
      NPUKIT_ASSIGN_OR_RETURN(state->second.buffer, device_.CreateBuffer(options));
    }
    return state->second.buffer;
  }
  const auto weight = module.weights.find(node.name);
  if (weight == module.weights.end() || weight->second.type != graph.BufferType(id)) {
    return InvalidArgument("there is no weight ", node.name, " of ",
                           ToString(graph.BufferType(id)));
  }
  if (!weights_.contains(node.name)) {
    NPUKIT_ASSIGN_OR_RETURN(weights_[node.name], Upload(weight->second, options, device_));
  }
  return weights_[node.name];
}

const LoadedModule::Signature* LoadedModule::inputs(std::string_view graph) const {
  const auto found = graphs_.find(graph);
  return found == graphs_.end() ? nullptr : &found->second.inputs;
}

absl::Status LoadedModule::Execute(std::string_view graph, const TensorMap& inputs) const {
  const auto found = graphs_.find(graph);
  if (found == graphs_.end()) return InvalidArgument("the model has no graph ", graph);
  NPUKIT_RETURN_IF_ERROR(ExecutionHook::Call());
  const BoundGraph& bound = found->second;
  for (const auto& [name, type] : bound.inputs) {
    const auto given = inputs.find(name);
    if (given == inputs.end() || given->second.type() != type) {
      return InvalidArgument("graph ", graph, " needs an input `", name, "` of ", ToString(type));
    }
    NPUKIT_RETURN_IF_ERROR(bound.input_buffers.at(name).Write(0, given->second.bytes()));
  }
  NPUKIT_RETURN_IF_ERROR(bound.executable.Execute(bound.parameters, bound.outputs));
  TensorMap checks;
  for (size_t i = 0; i < bound.outputs.size(); ++i) {
    const auto& [name, type] = bound.output_types[i];
    if (name != kLegalizationCheck) continue;
    NPUKIT_ASSIGN_OR_RETURN(checks[name], bound.outputs[i].ReadTensor(type));
  }
  return CheckLegalizedRun(checks, device_.info());
}

absl::StatusOr<TensorMap> LoadedModule::Run(std::string_view graph, const TensorMap& inputs) const {
  NPUKIT_RETURN_IF_ERROR(Execute(graph, inputs));
  const BoundGraph& bound = graphs_.find(graph)->second;
  TensorMap outputs;
  for (size_t i = 0; i < bound.outputs.size(); ++i) {
    const auto& [name, type] = bound.output_types[i];
    if (name == kLegalizationCheck) continue;
    NPUKIT_ASSIGN_OR_RETURN(outputs[name], bound.outputs[i].ReadTensor(type));
  }
  return outputs;
}

const Buffer* LoadedModule::output(std::string_view graph, std::string_view name) const {
  const auto found = graphs_.find(graph);
  for (size_t i = 0; found != graphs_.end() && i < found->second.outputs.size(); ++i) {
    if (found->second.output_types[i].first == name) return &found->second.outputs[i];
  }
  return nullptr;
}

absl::Status LoadedModule::CopyStateEntry(std::string_view prefix, int64_t from, int64_t to) const {
  for (const auto& [name, state] : states_) {
    if (!name.starts_with(prefix)) continue;
    const int64_t entry = state.type.bytes() / state.type.dim(0);
    for (int64_t shard = 0; shard < state.buffer.size(); shard += state.type.bytes()) {
      NPUKIT_RETURN_IF_ERROR(
          state.buffer.CopyFrom(shard + to * entry, state.buffer, shard + from * entry, entry));
    }
  }
  return absl::OkStatus();
}

}  // namespace npukit
