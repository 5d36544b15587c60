// A package that is a single graph, such as an exported PyTorch program, on a device. Public API.
#ifndef NPUKIT_SDK_RUNTIME_PROGRAM_H_
#define NPUKIT_SDK_RUNTIME_PROGRAM_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// It serves one call at a time.
class Program {
 public:
  struct Port {
    std::string name;
    TensorType type;
  };

  static absl::StatusOr<Program> Load(const Package& package, const Plugin& device);

  // In the order of the graph.
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

  // Each input must have its port's shape. Its element type may be any that the port's type can
  // stand for, and is converted.
  absl::StatusOr<TensorMap> Run(const TensorMap& inputs) const;

  const Device& device() const { return module_.device(); }

 private:
  Program() = default;

  LoadedModule module_;

  // For each input of an exported program that indexes tables, the number of rows in the smallest.
  std::map<std::string, int64_t> table_rows_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_PROGRAM_H_
