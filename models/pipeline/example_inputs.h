#ifndef NPUKIT_MODELS_PIPELINE_EXAMPLE_INPUTS_H_
#define NPUKIT_MODELS_PIPELINE_EXAMPLE_INPUTS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "sdk/package/package.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

struct ExampleOptions {
  int64_t batch_size = 1;

  // Of text in the prompt, or in the encoder's input if it takes text.
  int64_t tokens = 1;

  // For an encoder-decoder model.
  int64_t decoder_tokens = 1;

  // In each row of an image-text model. Their tokens follow the first token of text, each image's
  // behind one of its own, and are not counted in `tokens`.
  int64_t images = 0;

  uint64_t seed = 0;
};

// Random inputs that Model::Forward and Model::MakeRequests accept, for a package of any family.
// Images and audio for an encoder-only model have the size that was compiled.
absl::StatusOr<TensorMap> ExampleInputs(const Package& package, const ExampleOptions& options);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_EXAMPLE_INPUTS_H_
