#include "models/families/resnet/processor.h"

#include <algorithm>

#include "models/checkpoint/processor_config.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// From this size on, an image is squeezed into the square instead of being cropped.
constexpr int64_t kUncroppedSize = 384;
constexpr double kLeastCropShare = 0.1;

}  // namespace

ConvNextImageProcessor::ConvNextImageProcessor(const Settings& config)
    : image_size_(config.Has("size") ? ReadSquareSide(config, "size") : kUncroppedSize),
      crop_share_(config.Float("crop_pct", 0.875)),
      filter_(ReadFilter(config, Filter::kBicubic)),
      normalizer_(config, {.mean = {0.5}, .deviation = {0.5}}) {
  config.Require("do_resize", true);
  config.Require("do_center_crop", false);
  if (config.json()["size"].is_object()) config.Child("size").Size("shortest_edge");
  if (!(crop_share_ >= kLeastCropShare && crop_share_ <= 1))
    config.Reject("crop_pct", absl::StrCat("it must be from ", kLeastCropShare, " to 1"));
  const char* key =
      config.Has("image_processor_type") ? "image_processor_type" : "feature_extractor_type";
  if (!config.String(key, "ConvNext").starts_with("ConvNext"))
    config.Reject(key, "for this model only ConvNextImageProcessor is implemented");
}

absl::StatusOr<ConvNextImageProcessor> ConvNextImageProcessor::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, LoadProcessorConfig(folder, {"image_processor"}));
  ConvNextImageProcessor processor(config);
  NPUKIT_RETURN_IF_ERROR(config.status());
  return processor;
}

absl::StatusOr<Tensor> ConvNextImageProcessor::Process(const Image& image) const {
  NPUKIT_RETURN_IF_ERROR(ValidateImage(image));
  ImageSize size{image_size_, image_size_};
  if (image_size_ < kUncroppedSize) {
    const auto wanted = static_cast<int64_t>(static_cast<double>(image_size_) / crop_share_);
    const int64_t shorter = std::min(image.size.height, image.size.width);
    size = {wanted * image.size.height / shorter, wanted * image.size.width / shorter};
    NPUKIT_RETURN_IF_ERROR(WithContext(ValidateImageSize(size), "resized for the model"));
  }
  Tensor pixels =
      Tensor::Uninitialized({DType::kF32, {Image::kChannels, image_size_, image_size_}});
  normalizer_.Convert(Resize(image, size, filter_), (size.height - image_size_) / 2,
                      (size.width - image_size_) / 2, image_size_, pixels.mutable_values<float>());
  return pixels;
}

}  // namespace npukit
