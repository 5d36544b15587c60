#ifndef NPUKIT_MODELS_CHECKPOINT_ADAPTERS_H_
#define NPUKIT_MODELS_CHECKPOINT_ADAPTERS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/checkpoint/checkpoint.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"

namespace npukit {

// One module's low-rank pairs for every adapter, padded to one rank. Entry 0 is zeros: the base
// model.
struct StackedLora {
  Weight down;  // [adapters + 1, rank, inputs]
  Weight up;    // [adapters + 1, outputs, rank], scaled
};

// The PEFT LoRA adapters of a package.
class Adapters {
 public:
  // Paths are folders. Beside a seeded checkpoint, an empty path is a seeded adapter of every
  // module.
  static absl::StatusOr<Adapters> Open(std::span<const LoraAdapter> adapters,
                                       const Checkpoint& base);

  // Nothing if no adapter changes this linear module.
  absl::StatusOr<std::optional<StackedLora>> Stack(const std::string& module, int64_t outputs,
                                                   int64_t inputs);

  // An error if an adapter has a module that Stack was never asked for.
  absl::Status CheckAllUsed() const;

 private:
  struct Pair {
    Weight down;
    Weight up;
    double scale = 1;
  };

  struct Adapter {
    std::string path;
    std::map<std::string, Pair> modules;
  };

  static absl::StatusOr<Adapter> Read(const std::string& folder);
  absl::StatusOr<Pair> Seed(const std::string& name, int64_t outputs, int64_t inputs) const;

  Checkpoint base_;
  std::vector<Adapter> adapters_;
  std::set<std::string> used_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_ADAPTERS_H_
