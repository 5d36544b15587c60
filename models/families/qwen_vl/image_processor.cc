#include "models/families/qwen_vl/image_processor.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "models/checkpoint/processor_config.h"
#include "models/families/processor.h"
#include "sdk/base/status.h"

namespace npukit::qwen_vl {
namespace {

constexpr int64_t kMaxAspectRatio = 200;

// The floats of one image. The published settings come to at most 3/8 of this.
constexpr int64_t kMaxValues = int64_t{1} << 28;

// A count of pixels. Later configs keep it in `size`, under the name of an `edge`.
int64_t ReadArea(const Settings& config, std::string_view key, std::string_view edge,
                 int64_t fallback) {
  if (config.Has(key) || !config.Has("size")) return config.Size(key, fallback);
  const Settings size = config.Child("size");
  return size.Size(size.Has(key) ? key : edge);
}

}  // namespace

Qwen2VlImageProcessor::Qwen2VlImageProcessor(const Settings& config)
    : layout_{.patch_size = ReadPatchSide(config, "patch_size", 14),
              .frames = ReadPatchSide(config, "temporal_patch_size", 2),
              .merge = ReadPatchSide(config, "merge_size", 2)},
      min_pixels_(ReadArea(config, "min_pixels", "shortest_edge", int64_t{56} * 56)),
      max_pixels_(ReadArea(config, "max_pixels", "longest_edge", kDefaultMaxTokens * 28 * 28)),
      filter_(ReadFilter(config, Filter::kBicubic)),
      // CLIP's statistics.
      normalizer_(config, {.mean = {0.48145466, 0.4578275, 0.40821073},
                           .deviation = {0.26862954, 0.26130258, 0.27577711}}) {
  config.Require("do_resize", true);
  RequireProcessorClass(config, {"Qwen2VLImageProcessor", "Qwen2_5_VLImageProcessor"});
}

absl::StatusOr<Qwen2VlImageProcessor> Qwen2VlImageProcessor::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, LoadProcessorConfig(folder, {"image_processor"}));
  Qwen2VlImageProcessor processor(config);
  NPUKIT_RETURN_IF_ERROR(config.status());
  return processor;
}

absl::StatusOr<ImageSize> Qwen2VlImageProcessor::Grid(ImageSize size) const {
  NPUKIT_RETURN_IF_ERROR(ValidateImageSize(size));
  const auto refuse = [&](const auto&... advice) {
    return InvalidArgument("the image is ", size.width, " pixels wide and ", size.height, " high; ",
                           advice...);
  };
  if (std::max(size.height, size.width) > kMaxAspectRatio * std::min(size.height, size.width))
    return refuse("one side may be at most ", kMaxAspectRatio, " times the other");
  const auto unit = static_cast<double>(layout_.token_size());
  const auto area = static_cast<double>(size.area());
  const auto each_side = [&](const auto& tokens) {
    return ImageSize{static_cast<int64_t>(tokens(static_cast<double>(size.height))),
                     static_cast<int64_t>(tokens(static_cast<double>(size.width)))};
  };
  // Python rounds a tie to even, and so does nearbyint.
  ImageSize grid = each_side([&](double side) { return std::nearbyint(side / unit); });
  const int64_t pixels = grid.area() * layout_.token_size() * layout_.token_size();
  if (pixels > max_pixels_) {
    const double shrink = std::sqrt(area / static_cast<double>(max_pixels_));
    grid = each_side([&](double side) { return std::max(std::floor(side / shrink / unit), 1.0); });
  } else if (pixels < min_pixels_) {
    const double stretch = std::sqrt(static_cast<double>(min_pixels_) / area);
    grid = each_side([&](double side) { return std::ceil(side * stretch / unit); });
  }
  if (const int64_t patches = grid.area() * layout_.patches_per_token(); patches > kMaxPatches) {
    return refuse("it comes to ", patches, " patches, and no `image_size` takes more than ",
                  kMaxPatches, "; lower the processor's `max_pixels`");
  }
  return grid;
}

int64_t Qwen2VlImageProcessor::MaxTokens() const {
  const auto unit = static_cast<double>(layout_.token_size() * layout_.token_size());
  const double most = static_cast<double>(max_pixels_) / unit;
  const double least = static_cast<double>(min_pixels_) / unit;
  const double thinness = std::sqrt(kMaxAspectRatio);
  // Two roundings can pass `max_pixels`. A thin picture that shrinks keeps a whole row of tokens,
  // and one that grows gains up to a row and a column.
  return static_cast<int64_t>(std::max(
      {most, thinness * std::sqrt(most) + 1, least + (thinness + 1) * std::sqrt(least) + 1}));
}

absl::StatusOr<Tensor> Qwen2VlImageProcessor::Process(const Image& image) const {
  NPUKIT_RETURN_IF_ERROR(ValidateImage(image));
  NPUKIT_ASSIGN_OR_RETURN(const ImageSize grid, Grid(image.size));
  const TensorType type{DType::kF32,
                        {grid.area() * layout_.patches_per_token(), layout_.patch_values()}};
  if (type.elements() > kMaxValues) {
    return InvalidArgument("the image's patches would be ", ToString(type), ", and the limit is ",
                           kMaxValues, " values; lower the processor's `max_pixels`");
  }
  const int64_t unit = layout_.token_size();
  const int64_t side = layout_.patch_size;
  const Image scaled = Resize(image, {grid.height * unit, grid.width * unit}, filter_);
  Tensor patches = Tensor::Uninitialized(type);
  float* target = patches.mutable_values<float>().data();
  std::vector<float> planes(Image::kChannels * side * side);
  for (int64_t patch = 0; patch < patches.dim(0); ++patch) {
    const int64_t token = patch / layout_.patches_per_token();
    const int64_t within = patch % layout_.patches_per_token();
    normalizer_.Convert(scaled, token / grid.width * unit + within / layout_.merge * side,
                        token % grid.width * unit + within % layout_.merge * side, side, planes);
    for (int64_t channel = 0; channel < Image::kChannels; ++channel) {
      for (int64_t frame = 0; frame < layout_.frames; ++frame)
        target = std::copy_n(&planes[channel * side * side], side * side, target);
    }
  }
  return patches;
}

}  // namespace npukit::qwen_vl
