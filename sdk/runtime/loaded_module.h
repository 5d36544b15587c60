#ifndef NPUKIT_SDK_RUNTIME_LOADED_MODULE_H_
#define NPUKIT_SDK_RUNTIME_LOADED_MODULE_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"
#include "sdk/device/device.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// A module on a device: its weights and states in buffers, and its graphs compiled.
class LoadedModule {
 public:
  // A weight of which only the shape is known gets a buffer of zeros.
  static absl::StatusOr<LoadedModule> Load(const Module& module, const Device& device);

  const Device& device() const { return device_; }

  // The types of a graph's inputs. Null if there is no such graph.
  using Signature = std::map<std::string, TensorType, std::less<>>;
  const Signature* inputs(std::string_view graph) const;

  // `inputs` has every input of the graph, and may have more.
  absl::StatusOr<TensorMap> Run(std::string_view graph, const TensorMap& inputs) const;

  // As Run, but the outputs stay on the device, until the graph runs again.
  absl::Status Execute(std::string_view graph, const TensorMap& inputs) const;

  // The buffer of an output. Null if there is no such graph or output.
  const Buffer* output(std::string_view graph, std::string_view name) const;

  // Copies one entry of the first axis to another, in every state whose name has this prefix.
  absl::Status CopyStateEntry(std::string_view prefix, int64_t from, int64_t to) const;

 private:
  struct State {
    Buffer buffer;
    TensorType type;
  };

  struct BoundGraph {
    Executable executable;
    Signature inputs;
    std::map<std::string, Buffer, std::less<>> input_buffers;
    std::vector<Buffer> parameters;
    std::vector<std::pair<std::string, TensorType>> output_types;
    std::vector<Buffer> outputs;
  };

  absl::StatusOr<Buffer> Bind(const Module& module, const Graph& graph, ValueId id,
                              BoundGraph& bound);

  Device device_;
  std::map<std::string, Buffer, std::less<>> weights_;
  std::map<std::string, State, std::less<>> states_;
  std::map<std::string, BoundGraph, std::less<>> graphs_;
};

// Opens a device with the chips of a sub-model's options.
absl::StatusOr<Device> OpenDevice(Plugin plugin, const ModuleOptions& options);

// ResourceExhausted, with both sizes, if a chip of `device` holds less than `bytes`.
absl::Status CheckFits(const Footprint& bytes, const Device& device);
absl::Status CheckFits(const Module& module, const Device& device);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_LOADED_MODULE_H_
