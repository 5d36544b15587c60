#ifndef NPUKIT_MODELS_FAMILIES_QWEN_VL_IMAGE_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_QWEN_VL_IMAGE_PROCESSOR_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "models/families/qwen_vl/patch_layout.h"
#include "models/image/image.h"
#include "models/image/pixel_settings.h"
#include "sdk/tensor/tensor.h"

namespace npukit::qwen_vl {

// Scales a picture to whole tokens and cuts it into patches, as transformers' class of this name
// does for every version of Qwen-VL.
class Qwen2VlImageProcessor {
 public:
  // What transformers' default `max_pixels` comes to.
  static constexpr int64_t kDefaultMaxTokens = 1280;

  static absl::StatusOr<Qwen2VlImageProcessor> Load(const std::string& folder);

  // Without windows or a table of positions, which are the model's.
  const PatchLayout& layout() const { return layout_; }

  // The size in tokens of a picture, once it is brought within `min_pixels` and `max_pixels`.
  absl::StatusOr<ImageSize> Grid(ImageSize size) const;

  // No Grid has a larger area.
  int64_t MaxTokens() const;

  // f32[patches,values]. The patches of a token stand together, and the tokens go row by row.
  absl::StatusOr<Tensor> Process(const Image& image) const;

 private:
  explicit Qwen2VlImageProcessor(const Settings& config);

  PatchLayout layout_;
  int64_t min_pixels_;
  int64_t max_pixels_;
  Filter filter_;
  Normalizer normalizer_;
};

}  // namespace npukit::qwen_vl

#endif  // NPUKIT_MODELS_FAMILIES_QWEN_VL_IMAGE_PROCESSOR_H_
