#ifndef NPUKIT_MODELS_FAMILIES_RESNET_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_RESNET_PROCESSOR_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "models/families/processor.h"
#include "models/image/image.h"
#include "models/image/pixel_settings.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// transformers' ConvNextImageProcessor, which ResNet uses.
class ConvNextImageProcessor final : public ImageProcessor {
 public:
  static absl::StatusOr<ConvNextImageProcessor> Load(const std::string& folder);

  int64_t image_size() const override { return image_size_; }
  void set_image_size(int64_t side) override { image_size_ = side; }

  absl::StatusOr<Tensor> Process(const Image& image) const override;

 private:
  explicit ConvNextImageProcessor(const Settings& config);

  int64_t image_size_;

  // The share of the shorter side that the crop keeps.
  double crop_share_;
  Filter filter_;
  Normalizer normalizer_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_RESNET_PROCESSOR_H_
