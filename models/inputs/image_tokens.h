#ifndef NPUKIT_MODELS_INPUTS_IMAGE_TOKENS_H_
#define NPUKIT_MODELS_INPUTS_IMAGE_TOKENS_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "models/inputs/inputs.h"

namespace npukit {

// Puts each image's features, in order across the rows, in place of `image_token`. The batch has
// either one such token for each row of features, or one for each image, which is then expanded.
absl::Status InsertImages(std::span<const Tensor> features, int32_t image_token, TokenBatch& batch);

}  // namespace npukit

#endif  // NPUKIT_MODELS_INPUTS_IMAGE_TOKENS_H_
