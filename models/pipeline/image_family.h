// What an image-text architecture does on the host, on either side of its vision tower.
#ifndef NPUKIT_MODELS_PIPELINE_IMAGE_FAMILY_H_
#define NPUKIT_MODELS_PIPELINE_IMAGE_FAMILY_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/image/image.h"
#include "models/pipeline/encoder.h"
#include "models/text/tokenizer.h"
#include "sdk/base/settings.h"

namespace npukit {

class ImageFamily {
 public:
  virtual ~ImageFamily() = default;

  // The id that stands for one row of an image's features.
  virtual int32_t image_token() const = 0;

  // The id that users write once for each image.
  virtual int32_t placeholder() const { return image_token(); }

  // Whether the tokens of an image attend both ways, as "token_type_ids" then says.
  virtual bool bidirectional() const { return false; }

  // The text that the processor puts in place of a placeholder.
  virtual std::string Expand(const Tokenizer& tokenizer) const {
    return *tokenizer.Token(placeholder());
  }

  // "pixel_values" and whatever goes with it, as the processor in `folder` makes them.
  virtual absl::StatusOr<TensorMap> Process(const std::string& folder,
                                            std::span<const Image> images) const = 0;

  // For each image of those inputs, its features as f32[tokens,hidden].
  virtual absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                                       const Encoder& tower) const = 0;

  // The inputs of `count` black images, and the tokens that each takes.
  struct Blank {
    TensorMap inputs;
    int64_t tokens = 0;
  };
  virtual absl::StatusOr<Blank> MakeBlank(int64_t count, const TensorType& tile) const = 0;
};

// Null for the config of a model that takes no images.
absl::StatusOr<std::unique_ptr<ImageFamily>> MakeImageFamily(const Json& config);

// The "token_type_ids" of `ids`: 1 for each image token.
Tensor MarkImageTokens(const Tensor& ids, int32_t image_token);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_IMAGE_FAMILY_H_
