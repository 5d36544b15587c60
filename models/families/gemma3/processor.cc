#include "models/families/gemma3/processor.h"

#include <algorithm>
#include <cmath>

#include "models/checkpoint/processor_config.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit {

Gemma3ImageProcessor::Gemma3ImageProcessor(const Settings& config)
    : image_size_(ReadSquareSide(config, "size")),
      filter_(ReadFilter(config, Filter::kBilinear)),
      normalizer_(config, {.mean = {0.5}, .deviation = {0.5}}),
      pans_and_scans_(config.Bool("do_pan_and_scan", false)),
      // The defaults are those of transformers' Gemma3Processor.
      min_crop_size_(config.Size("pan_and_scan_min_crop_size", 256)),
      max_crops_(config.Size("pan_and_scan_max_num_crops", 4)),
      min_ratio_(config.Float("pan_and_scan_min_ratio_to_activate", 1.2)) {
  config.Require("do_resize", true);
  constexpr int64_t kMaxCrops = 64;
  if (max_crops_ > kMaxCrops)
    config.Reject("pan_and_scan_max_num_crops", absl::StrCat("the limit is ", kMaxCrops));
  // This form keeps the aspect ratio, so the result would not be square.
  if (config.json()["size"].is_object()) config.Child("size").Require("shortest_edge", Json());
}

absl::StatusOr<Gemma3ImageProcessor> Gemma3ImageProcessor::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, LoadProcessorConfig(folder, {"image_processor"}));
  Gemma3ImageProcessor processor(config);
  NPUKIT_RETURN_IF_ERROR(config.status());
  return processor;
}

absl::StatusOr<std::vector<Image>> Gemma3ImageProcessor::PanAndScan(const Image& image) const {
  NPUKIT_RETURN_IF_ERROR(ValidateImage(image));
  const bool wide = image.size.width >= image.size.height;
  const auto [shorter, longer] = std::minmax(image.size.height, image.size.width);
  const double ratio = static_cast<double>(longer) / static_cast<double>(shorter);
  const int64_t fitting = std::min<int64_t>(std::floor(ratio + 0.5), longer / min_crop_size_);
  const int64_t count = std::min(std::max<int64_t>(fitting, 2), max_crops_);
  const int64_t step = (longer + count - 1) / count;
  std::vector<Image> crops;
  if (ratio < min_ratio_ || std::min(step, shorter) < min_crop_size_) return crops;
  for (int64_t start = 0; start < longer; start += step) {
    const int64_t length = std::min(step, longer - start);
    Image& crop = crops.emplace_back(
        Image::Black(wide ? ImageSize{shorter, length} : ImageSize{length, shorter}));
    for (int64_t y = 0; y < crop.size.height; ++y) {
      std::copy_n(wide ? image.at(y, start) : image.at(start + y, 0),
                  crop.size.width * Image::kChannels, crop.at(y, 0));
    }
  }
  return crops;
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
  std::string_view token_types_name() const override { return "token_type_ids"; }
  bool can_pan_and_scan() const override { return true; }

  absl::StatusOr<Processed> Process(std::span<const Image> images, const Tokenizer& tokenizer,
                                    const ProcessOptions& options) const override {
    NPUKIT_ASSIGN_OR_RETURN(const auto processor, Gemma3ImageProcessor::Load(options.folder));
    const std::string tile = TileText(tokenizer);
    Processed processed;
    std::vector<Tensor> pixels;
    for (const Image& image : images) {
      NPUKIT_ASSIGN_OR_RETURN(pixels.emplace_back(), processor.Process(image));
      std::vector<Image> crops;
      if (options.pan_and_scan || processor.pans_and_scans()) {
        NPUKIT_ASSIGN_OR_RETURN(crops, processor.PanAndScan(image));
      }
      // The model was trained on these words.
      std::string& text = processed.texts.emplace_back(
          crops.empty() ? tile
                        : absl::StrCat("Here is the original image ", tile,
                                       " and here are some crops to help you see better"));
      for (const Image& crop : crops) {
        NPUKIT_ASSIGN_OR_RETURN(pixels.emplace_back(), processor.Process(crop));
        absl::StrAppend(&text, " ", tile);
      }
    }
    processed.inputs["pixel_values"] = Stack(pixels);
    return processed;
  }

  absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                               VisionEncoder tower) const override {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor all, tower(inputs));
    std::vector<Tensor> features;
    features.reserve(all.dim(0));
    for (int64_t i = 0; i < all.dim(0); ++i) features.push_back(all.Row(i));
    return features;
  }

  absl::StatusOr<Blank> MakeBlank(const BlankOptions& options) const override {
    TensorType type = options.tower_input;
    type.shape[0] = options.count;
    return Blank{{{"pixel_values", Tensor::Zeros(type)}}, tokens_};
  }

 private:
  // The text of one square that the tower sees.
  std::string TileText(const Tokenizer& tokenizer) const {
    std::string text = "\n\n" + *tokenizer.Token(begin_token_);
    for (int64_t i = 0; i < tokens_; ++i) text += tokenizer.Token(image_token_).value_or("");
    return text + tokenizer.Token(end_token_).value_or("") + "\n\n";
  }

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
