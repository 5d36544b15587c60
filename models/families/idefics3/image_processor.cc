#include "models/families/idefics3/image_processor.h"

#include <algorithm>
#include <string_view>

#include "models/checkpoint/processor_config.h"
#include "sdk/base/status.h"

namespace npukit::idefics3 {
namespace {

constexpr int64_t kDefaultTileSize = 364;

// transformers brings a picture within this, whatever `size` says.
constexpr int64_t kMaxLongestEdge = 4096;

int64_t ReadSide(const Settings& size, std::string_view key) {
  const int64_t side = size.Size(key);
  if (side <= kMaxProcessedSide) return side;
  size.Reject(key, absl::StrCat("the limit is ", kMaxProcessedSide));
  return 1;
}

// `size` with its longer side at `edge`, and its shorter side rounded down, perhaps to 0. The
// steps are transformers', since another order may round to the next pixel.
ImageSize WithLongestEdge(ImageSize size, int64_t edge) {
  const double ratio = static_cast<double>(size.width) / static_cast<double>(size.height);
  const auto length = static_cast<double>(edge);
  return size.width >= size.height ? ImageSize{static_cast<int64_t>(length / ratio), edge}
                                   : ImageSize{edge, static_cast<int64_t>(length * ratio)};
}

ImageSize AtLeastOne(ImageSize size) {
  return {std::max<int64_t>(size.height, 1), std::max<int64_t>(size.width, 1)};
}

}  // namespace

Idefics3ImageProcessor::Idefics3ImageProcessor(const Settings& config)
    : resizes_(config.Bool("do_resize", true)),
      splits_(config.Bool("do_image_splitting", true)),
      tile_size_(config.Has("max_image_size")
                     ? ReadSide(config.Child("max_image_size"), "longest_edge")
                     : kDefaultTileSize),
      filter_(ReadFilter(config, Filter::kLanczos)),
      normalizer_(config, {.mean = {0.5}, .deviation = {0.5}}) {
  RequireProcessorClass(config, {"Idefics3ImageProcessor", "SmolVLMImageProcessor"});
  const Settings size = config.Child("size");
  if (size.Has("height")) {
    exact_size_ = {ReadSide(size, "height"), ReadSide(size, "width")};
  } else {
    longest_edge_ = config.Has("size") ? ReadSide(size, "longest_edge") : 4 * kDefaultTileSize;
  }
}

absl::StatusOr<Idefics3ImageProcessor> Idefics3ImageProcessor::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, LoadProcessorConfig(folder, {"image_processor"}));
  Idefics3ImageProcessor processor(config);
  NPUKIT_RETURN_IF_ERROR(config.status());
  return processor;
}

ImageSize Idefics3ImageProcessor::Scaled(ImageSize size) const {
  if (!resizes_) return size;
  if (longest_edge_ == 0) return exact_size_;
  ImageSize scaled = WithLongestEdge(size, longest_edge_);
  int64_t& shorter = size.width >= size.height ? scaled.height : scaled.width;
  shorter += shorter % 2;
  scaled = AtLeastOne(scaled);
  if (std::max(scaled.height, scaled.width) <= kMaxLongestEdge) return scaled;
  return AtLeastOne(WithLongestEdge(scaled, kMaxLongestEdge));
}

ImageSize Idefics3ImageProcessor::Grid(ImageSize size) const {
  if (!splits_) return {};
  const auto tiles = [&](int64_t side) { return (side + tile_size_ - 1) / tile_size_; };
  size = Scaled(size);
  size = AtLeastOne(WithLongestEdge(size, tiles(std::max(size.height, size.width)) * tile_size_));
  const ImageSize grid{tiles(size.height), tiles(size.width)};
  return grid.area() > 1 ? grid : ImageSize{};
}

absl::StatusOr<Tensor> Idefics3ImageProcessor::Process(const Image& image) const {
  NPUKIT_RETURN_IF_ERROR(ValidateImage(image));
  const int64_t side = tile_size_;
  const ImageSize grid = Grid(image.size);
  const ImageSize covered{grid.height * side, grid.width * side};
  if (std::max(covered.height, covered.width) > kMaxProcessedSide) {
    return InvalidArgument("the image's tiles would be ", covered.width, " pixels wide and ",
                           covered.height, " high, and the limit is ", kMaxProcessedSide,
                           "; scale it down, or set the processor's `do_resize` and `size`");
  }
  // Each resizing starts from the one before, as in transformers.
  Image canvas = Resize(image, Scaled(image.size), filter_);
  if (grid.area() > 0) canvas = Resize(canvas, covered, filter_);
  Tensor tiles =
      Tensor::Uninitialized({DType::kF32, {grid.area() + 1, Image::kChannels, side, side}});
  for (int64_t i = 0; i < grid.area(); ++i) {
    normalizer_.Convert(canvas, i / grid.width * side, i % grid.width * side, side,
                        tiles.Row(i).mutable_values<float>());
  }
  normalizer_.Convert(Resize(canvas, {side, side}, filter_), 0, 0, side,
                      tiles.Row(grid.area()).mutable_values<float>());
  return tiles;
}

}  // namespace npukit::idefics3
