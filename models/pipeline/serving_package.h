// Compiles a model for a serving engine, with a draft model beside it if there is one.
#ifndef NPUKIT_MODELS_PIPELINE_SERVING_PACKAGE_H_
#define NPUKIT_MODELS_PIPELINE_SERVING_PACKAGE_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "models/pipeline/source.h"
#include "sdk/package/package.h"

namespace npukit {

struct ServingSizes {
  // Used if the options set no `batch_size`, and halved until a longest sequence fits the chip.
  int64_t batch_size = 16;

  // Of the longest sequence, if that is known.
  int64_t seq_len = 0;
};

struct ServingPackages {
  Package model;

  // It shares the model's chips, and the two pools are sized to fit together.
  std::optional<Package> draft;
};

// Where the options leave it open, there is a decode graph for each power of two, and there are
// mixed steps. A package stays as it is. `draft` may be null.
absl::StatusOr<ServingPackages> CompileForServing(const ModelSource& source,
                                                  const ModelSource* draft, CompileOptions options,
                                                  const ServingSizes& sizes, const Plugin& device);

// What one sequence of `tokens` holds in all the caches of one chip.
int64_t CacheBytesPerChip(const Package& package, int64_t tokens);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_SERVING_PACKAGE_H_
