#ifndef NPUKIT_MODELS_COMPILE_MODEL_ADAPTERS_H_
#define NPUKIT_MODELS_COMPILE_MODEL_ADAPTERS_H_

#include "absl/status/statusor.h"
#include "models/checkpoint/adapters.h"
#include "models/checkpoint/checkpoint.h"
#include "sdk/compiler/options.h"

namespace npukit {

// The adapters of one compilation: those that the options name, and the one whose files lie beside
// the checkpoint's weights, which is merged into them.
class ModelAdapters {
 public:
  static absl::StatusOr<ModelAdapters> Open(const Checkpoint& checkpoint,
                                            const CompileOptions& options,
                                            const TiedHead& tied = {});

  // Null if there is none.
  Adapters* by_row() { return by_row_.size() > 0 ? &by_row_ : nullptr; }
  Adapters* merged() { return merged_.size() > 0 ? &merged_ : nullptr; }

  // An error if the graphs that were built left out a part of an adapter.
  absl::Status CheckAllUsed() const;

 private:
  Adapters by_row_;
  Adapters merged_;
  bool drops_layers_ = false;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_COMPILE_MODEL_ADAPTERS_H_
