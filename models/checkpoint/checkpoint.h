// Where a model's config and weights come from. Public API: Open, OpenShapes and Seeded.
#ifndef NPUKIT_MODELS_CHECKPOINT_CHECKPOINT_H_
#define NPUKIT_MODELS_CHECKPOINT_CHECKPOINT_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/base/settings.h"
#include "sdk/compiler/module.h"

namespace npukit {

// How a seeded source draws a weight. Layers choose it so that faults show: see docs/models.md.
struct Init {
  double mean = 0;
  double deviation = 1;
};

// Cheap to copy. Weights are memory-mapped and read only when they are materialized.
class Checkpoint {
 public:
  // A Hugging Face folder: config.json, and safetensors in one file or in the shards of an index.
  static absl::StatusOr<Checkpoint> Open(const std::string& folder);

  // Needs only config.json. The weights have shapes and no values, which is enough for timing.
  static absl::StatusOr<Checkpoint> OpenShapes(const std::string& folder);
  static Checkpoint Shapes(Json config);

  // Random weights that depend only on the seed and each weight's name, on every host.
  static Checkpoint Seeded(Json config, uint64_t seed);

  // Each call gives a reader without errors.
  Settings config() const;

  // Empty if there is none.
  const std::string& folder() const { return folder_; }
  bool is_stored() const { return stored_ != nullptr; }

  // The type of a stored tensor. A source that stores nothing has none.
  std::optional<TensorType> TypeOf(std::string_view name) const;
  bool Has(std::string_view name) const { return TypeOf(name).has_value(); }

  // What stands before a tensor whose name ends in one of `probes`; `usual` if there is none.
  // Libraries and their versions nest the same model under different prefixes.
  std::string FindPrefix(std::initializer_list<std::string_view> probes,
                         std::string_view usual) const;

  // Whether two stored tensors are equal.
  bool SameValues(std::string_view a, std::string_view b) const;

  // An error unless the tensor exists with this shape, and with floats if `type` has floats.
  absl::StatusOr<Weight> Get(const std::string& name, const TensorType& type, Init init) const;

 private:
  struct Stored;

  std::string folder_;
  Json config_;
  std::shared_ptr<const Stored> stored_;
  std::optional<uint64_t> seed_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_CHECKPOINT_H_
