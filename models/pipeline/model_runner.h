// What stands behind a Model. There are two implementations: GenerativeRunner for a package that
// has a decoder, and ForwardRunner for a package whose only graph is `forward`.
#ifndef NPUKIT_MODELS_PIPELINE_MODEL_RUNNER_H_
#define NPUKIT_MODELS_PIPELINE_MODEL_RUNNER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/encoder.h"
#include "sdk/device/device.h"
#include "sdk/runtime/decoder.h"
#include "sdk/runtime/request.h"
#include "sdk/runtime/usage.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Each method has the contract of the method of Model with the same name. A runner refuses those
// that its kind of model cannot do, with an error that names the one to call instead.
class ModelRunner {
 public:
  virtual ~ModelRunner() = default;

  virtual absl::StatusOr<TensorMap> Forward(const TensorMap& inputs,
                                            std::optional<int64_t> prefill_tokens) = 0;
  virtual absl::StatusOr<std::vector<TensorMap>> ForwardRows(std::span<const TensorMap> inputs) = 0;
  virtual absl::StatusOr<std::vector<Request>> MakeRequests(const TensorMap& inputs,
                                                            const GenerationOptions& options) = 0;
  virtual absl::StatusOr<std::vector<Completion>> Generate(std::vector<Request> requests) = 0;

  virtual const Device& device() const = 0;

  // Each is null if the model has no such part.
  virtual Decoder* decoder() { return nullptr; }
  virtual const Encoder* encoder() const { return nullptr; }

  // The running total, which the methods above add to.
  GenerationUsage& usage() { return usage_; }

 private:
  GenerationUsage usage_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_MODEL_RUNNER_H_
