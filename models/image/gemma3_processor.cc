#include "models/image/gemma3_processor.h"

#include "models/processor/processor_config.h"
#include "sdk/base/status.h"

namespace npukit {

Gemma3ImageProcessor::Gemma3ImageProcessor(const Settings& config)
    : image_size_(ReadSquareSide(config, "size")),
      filter_(ReadFilter(config, Filter::kBilinear)),
      normalizer_(config, {.mean = {0.5}, .deviation = {0.5}}) {
  config.Require("do_resize", true);
  config.Require("do_pan_and_scan", false);
  // This form keeps the aspect ratio, so the result would not be square.
  if (config.json()["size"].is_object()) config.Child("size").Require("shortest_edge", Json());
}

absl::StatusOr<Gemma3ImageProcessor> Gemma3ImageProcessor::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, LoadProcessorConfig(folder, {"image_processor"}));
  Gemma3ImageProcessor processor(config);
  NPUKIT_RETURN_IF_ERROR(config.status());
  return processor;
}

absl::StatusOr<Tensor> Gemma3ImageProcessor::Process(const Image& image) const {
  NPUKIT_RETURN_IF_ERROR(ValidateImage(image));
  Tensor pixels =
      Tensor::Uninitialized({DType::kF32, {Image::kChannels, image_size_, image_size_}});
  normalizer_.Convert(Resize(image, {image_size_, image_size_}, filter_), 0, 0, image_size_,
                      pixels.mutable_values<float>());
  return pixels;
}

}  // namespace npukit
