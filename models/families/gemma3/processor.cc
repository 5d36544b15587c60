#include "models/families/gemma3/processor.h"

#include "models/checkpoint/processor_config.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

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

namespace {

class Gemma3Processor final : public ImageTextProcessor {
 public:
  explicit Gemma3Processor(const Settings& config)
      : image_token_(ReadTokenId(config, "image_token", 262144)),
        begin_token_(ReadTokenId(config, "boi_token", 255999)),
        end_token_(ReadTokenId(config, "eoi_token", 256000)),
        tokens_(config.Size("mm_tokens_per_image", 256)) {}

  int32_t image_token() const override { return image_token_; }
  int32_t placeholder() const override { return begin_token_; }
  bool bidirectional() const override { return true; }

  std::string Expand(const Tokenizer& tokenizer) const override {
    std::string text = "\n\n" + *tokenizer.Token(begin_token_);
    for (int64_t i = 0; i < tokens_; ++i) text += tokenizer.Token(image_token_).value_or("");
    return text + tokenizer.Token(end_token_).value_or("") + "\n\n";
  }

  absl::StatusOr<TensorMap> Process(const std::string& folder,
                                    std::span<const Image> images) const override {
    NPUKIT_ASSIGN_OR_RETURN(const auto processor, Gemma3ImageProcessor::Load(folder));
    std::vector<Tensor> pixels;
    for (const Image& image : images) {
      NPUKIT_ASSIGN_OR_RETURN(pixels.emplace_back(), processor.Process(image));
    }
    return TensorMap{{"pixel_values", Stack(pixels)}};
  }

  absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                               VisionEncoder tower) const override {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor all, tower(inputs));
    std::vector<Tensor> features;
    features.reserve(all.dim(0));
    for (int64_t i = 0; i < all.dim(0); ++i) features.push_back(all.Row(i));
    return features;
  }

  absl::StatusOr<Blank> MakeBlank(int64_t count, const TensorType& tile) const override {
    TensorType type = tile;
    type.shape[0] = count;
    return Blank{{{"pixel_values", Tensor::Zeros(type)}}, tokens_};
  }

 private:
  int32_t image_token_;
  int32_t begin_token_;
  int32_t end_token_;
  int64_t tokens_;
};

}  // namespace

std::unique_ptr<ImageTextProcessor> MakeGemma3Processor(const Settings& config) {
  return std::make_unique<Gemma3Processor>(config);
}

}  // namespace npukit
