#ifndef NPUKIT_MODELS_FAMILIES_LLAVA_NEXT_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_LLAVA_NEXT_PROCESSOR_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "models/families/llava_next/anyres.h"
#include "models/families/processor.h"
#include "models/image/image.h"
#include "models/image/pixel_settings.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Reads and checks `image_grid_pinpoints`, which both the model's config and the processor's hold.
// Errors go to `config`.
AnyresGrids ReadAnyresGrids(const Settings& config, int64_t tile_size);

// Cuts a picture into tiles, as transformers' class of this name does.
class LlavaNextImageProcessor {
 public:
  static absl::StatusOr<LlavaNextImageProcessor> Load(const std::string& folder);

  const AnyresGrids& grids() const { return grids_; }

  // f32[tiles, 3, tile_size, tile_size]: the base tile, then the grid row by row.
  absl::StatusOr<Tensor> Process(const Image& image) const;

 private:
  explicit LlavaNextImageProcessor(const Settings& config);

  AnyresGrids grids_;
  Filter filter_;
  Normalizer normalizer_;
};

std::unique_ptr<ImageTextProcessor> MakeLlavaNextProcessor(const Settings& config);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_LLAVA_NEXT_PROCESSOR_H_
