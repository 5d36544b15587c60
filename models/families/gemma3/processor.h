#ifndef NPUKIT_MODELS_FAMILIES_GEMMA3_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_GEMMA3_PROCESSOR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/families/processor.h"
#include "models/image/image.h"
#include "models/image/pixel_settings.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Squeezes a picture into one square, as transformers' class of this name does.
class Gemma3ImageProcessor {
 public:
  static absl::StatusOr<Gemma3ImageProcessor> Load(const std::string& folder);

  int64_t image_size() const { return image_size_; }

  // Whether the settings turn pan-and-scan on.
  bool pans_and_scans() const { return pans_and_scans_; }

  // The crops that pan-and-scan shows beside the whole picture: equal parts along its longer side.
  // There are none if the picture is small or nearly square.
  absl::StatusOr<std::vector<Image>> PanAndScan(const Image& image) const;

  // f32[3, image_size, image_size].
  absl::StatusOr<Tensor> Process(const Image& image) const;

 private:
  explicit Gemma3ImageProcessor(const Settings& config);

  int64_t image_size_;
  Filter filter_;
  Normalizer normalizer_;
  bool pans_and_scans_;
  int64_t min_crop_size_;
  int64_t max_crops_;
  double min_ratio_;
};

std::unique_ptr<ImageTextProcessor> MakeGemma3Processor(const Settings& config);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_GEMMA3_PROCESSOR_H_
