#include "models/image/llava_next_processor.h"

#include <algorithm>
#include <cmath>

#include "models/processor/processor_config.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// Scales the picture to fit `grid`, and centres it on black.
Image Letterbox(const Image& image, ImageSize grid, Filter filter) {
  const double scale_x = static_cast<double>(grid.width) / image.size.width;
  const double scale_y = static_cast<double>(grid.height) / image.size.height;
  ImageSize size = grid;
  if (scale_x < scale_y) {
    size.height = std::min<int64_t>(std::ceil(image.size.height * scale_x), grid.height);
  } else {
    size.width = std::min<int64_t>(std::ceil(image.size.width * scale_y), grid.width);
  }
  const Image scaled = Resize(image, size, filter);
  Image canvas = Image::Black(grid);
  for (int64_t y = 0; y < size.height; ++y) {
    std::copy_n(scaled.at(y, 0), size.width * Image::kChannels,
                canvas.at((grid.height - size.height) / 2 + y, (grid.width - size.width) / 2));
  }
  return canvas;
}

}  // namespace

AnyresGrids ReadAnyresGrids(const Settings& config, int64_t tile_size) {
  constexpr std::string_view kKey = "image_grid_pinpoints";
  AnyresGrids grids{.tile_size = tile_size};
  if (!config.Has(kKey)) {
    grids.pinpoints = {{336, 672}, {672, 336}, {672, 672}, {1008, 336}, {336, 1008}};
  }
  for (const Json& pair : config.json()[kKey].items()) {
    grids.pinpoints.push_back(pair.size() == 2 ? ImageSize{pair.at(0).as_int(), pair.at(1).as_int()}
                                               : ImageSize{});
  }
  const auto fits = [&](int64_t side) {
    return side >= 1 && side <= kMaxProcessedSide && side % tile_size == 0;
  };
  const auto is_grid = [&](ImageSize size) { return fits(size.height) && fits(size.width); };
  if (grids.pinpoints.empty() || !std::ranges::all_of(grids.pinpoints, is_grid)) {
    config.Reject(kKey, absl::StrCat("it must list [height, width] pairs that are multiples of the "
                                     "tile size, ",
                                     tile_size, ", up to ", kMaxProcessedSide));
    grids.pinpoints = {{tile_size, tile_size}};
  }
  return grids;
}

LlavaNextImageProcessor::LlavaNextImageProcessor(const Settings& config)
    : grids_(ReadAnyresGrids(config, ReadSquareSide(config, "crop_size"))),
      filter_(ReadFilter(config, Filter::kBicubic)),
      // CLIP's statistics.
      normalizer_(config, {.mean = {0.48145466, 0.4578275, 0.40821073},
                           .deviation = {0.26862954, 0.26130258, 0.27577711}}) {
  // With the two equal, `do_resize` and `do_center_crop` change nothing.
  if (ReadSquareSide(config, "size") != grids_.tile_size) {
    config.Reject("size", absl::StrCat("only a size equal to `crop_size`, ", grids_.tile_size,
                                       ", is implemented"));
  }
}

absl::StatusOr<LlavaNextImageProcessor> LlavaNextImageProcessor::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, LoadProcessorConfig(folder, {"image_processor"}));
  LlavaNextImageProcessor processor(config);
  NPUKIT_RETURN_IF_ERROR(config.status());
  return processor;
}

absl::StatusOr<Tensor> LlavaNextImageProcessor::Process(const Image& image) const {
  NPUKIT_RETURN_IF_ERROR(ValidateImage(image));
  const int64_t side = grids_.tile_size;
  const ImageSize grid = SelectGrid(grids_, image.size);
  Tensor tiles = Tensor::Uninitialized(
      {DType::kF32, {1 + grid.area() / (side * side), Image::kChannels, side, side}});
  int64_t filled = 0;
  const auto add_tile = [&](const Image& source, int64_t top, int64_t left) {
    normalizer_.Convert(source, top, left, side, tiles.Row(filled++).mutable_values<float>());
  };
  add_tile(Resize(image, {side, side}, filter_), 0, 0);
  const Image canvas = Letterbox(image, grid, filter_);
  for (int64_t top = 0; top < grid.height; top += side) {
    for (int64_t left = 0; left < grid.width; left += side) add_tile(canvas, top, left);
  }
  return tiles;
}

}  // namespace npukit
