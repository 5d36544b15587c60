#ifndef NPUKIT_MODELS_CHECKPOINT_ADAPTERS_H_
#define NPUKIT_MODELS_CHECKPOINT_ADAPTERS_H_

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/checkpoint/adapter_files.h"
#include "models/checkpoint/checkpoint.h"
#include "models/checkpoint/module_change.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"

namespace npukit {

// What every adapter does to one linear module. The first axis counts adapter ids, of which 0 is
// the base model. A row whose base module gives `y` from `x` gets
//
//   y * gains + up * down * x + replacement * x + offsets
//
// and a part that no adapter needs is absent.
struct StackedChanges {
  std::optional<Weight> down;     // [ids, rank, inputs], padded to one rank
  std::optional<Weight> up;       // [ids, outputs, rank], scaled
  std::optional<Weight> gains;    // [ids, outputs]
  std::optional<Weight> offsets;  // [ids, outputs]
  // By id. Each is laid out as the base's matrix is.
  std::map<int64_t, Weight> replacements;
};

// The names of a head and of the token table whose matrix it uses. Empty if there is no such head.
struct TiedHead {
  std::string head;
  std::string table;
};

// PEFT LoRA adapters: those that the rows of a batch choose among, or the one that is merged into
// the weights. It records what it was asked for, so that no part of an adapter is dropped.
class Adapters {
 public:
  // Paths are folders. Beside a seeded checkpoint, an empty path is a seeded adapter of every
  // linear module.
  static absl::StatusOr<Adapters> Open(std::span<const LoraAdapter> adapters,
                                       const Checkpoint& base, const TiedHead& tied = {});

  int64_t size() const { return std::ssize(adapters_); }

  // Gives each seeded adapter its pair for a linear module.
  absl::Status Seed(const std::string& module, const BaseModule& base);

  absl::StatusOr<StackedChanges> Stack(const std::string& module, const BaseModule& base);

  // [ids, ...]: the tensor `name` as each adapter has it, or nothing if none saved it.
  absl::StatusOr<std::optional<Weight>> StackSaved(const std::string& name, const Weight& base);

  // Of the first adapter: a module's matrix, and any other tensor. Nothing if it is unchanged.
  absl::StatusOr<std::optional<Weight>> MergeMatrix(const std::string& module,
                                                    const BaseModule& base);
  absl::StatusOr<std::optional<Weight>> MergeTensor(const std::string& name, const TensorType& type,
                                                    const absl::StatusOr<Weight>& base);

  // An error if an adapter changes a tensor that none of the above was asked for.
  absl::Status CheckAllUsed() const;

 private:
  struct Adapter {
    // An empty change if it leaves the module alone.
    ModuleChange Find(const std::string& module) const;

    std::string path;
    ModuleChanges modules;
  };

  Checkpoint base_;
  std::vector<Adapter> adapters_;
  // Canonical names of tensors.
  std::set<std::string> used_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_ADAPTERS_H_
