#include "models/families/llava_next/processor.h"

#include <algorithm>
#include <cmath>

#include "models/checkpoint/processor_config.h"
#include "models/inputs/inputs.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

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

namespace {

class LlavaNextProcessor final : public ImageTextProcessor {
 public:
  explicit LlavaNextProcessor(const Settings& config)
      : image_token_(ReadTokenId(config, "image_token", 32000)) {
    const Settings vision = config.Child("vision_config");
    patch_size_ =
        vision.Size("patch_size", vision.json()["model_type"] == "siglip_vision_model" ? 16 : 32);
    grids_ = ReadAnyresGrids(config, vision.Size("image_size", 224));
  }

  int32_t image_token() const override { return image_token_; }

  absl::StatusOr<Processed> Process(std::span<const Image> images, const Tokenizer& tokenizer,
                                    const ProcessOptions& options) const override {
    NPUKIT_ASSIGN_OR_RETURN(const auto processor, LlavaNextImageProcessor::Load(options.folder));
    std::vector<Tensor> tiles;
    std::vector<ImageSize> sizes;
    for (const Image& image : images) {
      NPUKIT_ASSIGN_OR_RETURN(tiles.emplace_back(), processor.Process(image));
      sizes.push_back(image.size);
    }
    // The placeholders stay single, and are expanded when the features are inserted.
    return Processed{Inputs(Concat(tiles, 0), sizes),
                     std::vector(images.size(), *tokenizer.Token(image_token_))};
  }

  absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                               VisionEncoder tower) const override {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor pixels, FindInput(inputs, "pixel_values"));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor given_sizes, FindInput(inputs, "image_sizes"));
    const int64_t count = std::max<int64_t>(given_sizes.elements() / 2, 1);
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> sizes,
                            ReadIntegers(inputs, "image_sizes", {count, 2}));
    const bool padded = pixels.rank() == 5;
    if (padded ? pixels.dim(0) != count : pixels.rank() != 4) {
      return InvalidArgument("`pixel_values` has shape ", ToString(pixels.shape()), "; for ", count,
                             " `image_sizes` it must be [", count, ",tiles,channels,size,size]");
    }
    std::vector<Tensor> features;
    int64_t next = 0;
    for (int64_t i = 0; i < count; ++i) {
      NPUKIT_ASSIGN_OR_RETURN(const AnyresLayout layout,
                              LayOutAnyres(grids_, patch_size_, {sizes[2 * i], sizes[2 * i + 1]}));
      const Tensor rest = padded ? pixels.Row(i) : pixels.Rows(next, pixels.dim(0) - next);
      if (rest.dim(0) < layout.tiles) {
        return InvalidArgument("image ", i, " needs ", layout.tiles,
                               " tiles, and `pixel_values` has ", rest.dim(0), " for it");
      }
      next += layout.tiles;
      NPUKIT_ASSIGN_OR_RETURN(const Tensor tiles,
                              tower({{"pixel_values", rest.Rows(0, layout.tiles)}}));
      NPUKIT_ASSIGN_OR_RETURN(features.emplace_back(), Pack(tiles, layout));
    }
    return features;
  }

  absl::StatusOr<Blank> MakeBlank(const BlankOptions& options) const override {
    const ImageSize size = grids_.pinpoints.front();
    NPUKIT_ASSIGN_OR_RETURN(const AnyresLayout layout, LayOutAnyres(grids_, patch_size_, size));
    TensorType type = options.tower_input;
    type.shape[0] = options.count * layout.tiles;
    return Blank{Inputs(Tensor::Zeros(type), std::vector(options.count, size)),
                 std::ssize(layout.order)};
  }

 private:
  static TensorMap Inputs(const Tensor& tiles, std::span<const ImageSize> sizes) {
    std::vector<int32_t> numbers;
    for (const ImageSize& size : sizes) {
      numbers.insert(numbers.end(),
                     {static_cast<int32_t>(size.height), static_cast<int32_t>(size.width)});
    }
    return {{"pixel_values", tiles},
            {"image_sizes", Tensor::FromInts({std::ssize(sizes), 2}, numbers)}};
  }

  // The last row of each tile's features is the newline embedding.
  absl::StatusOr<Tensor> Pack(const Tensor& tiles, const AnyresLayout& layout) const {
    const int64_t side = grids_.tile_size / patch_size_;
    const int64_t patches = tiles.dim(1) - 1;
    if (patches != side * side) {
      return InvalidArgument("the tower gives ", patches, " features for a tile of ", side * side,
                             " patches; `vision_feature_select_strategy` must be default for CLIP "
                             "and full for SigLIP");
    }
    std::vector<Tensor> rows;
    rows.reserve(layout.order.size());
    for (const int32_t index : layout.order) {
      rows.push_back(index == AnyresLayout::kNewline
                         ? tiles.Row(0).Row(patches)
                         : tiles.Row(index / patches).Row(index % patches));
    }
    return Stack(rows);
  }

  int32_t image_token_;
  int64_t patch_size_;
  AnyresGrids grids_;
};

}  // namespace

std::unique_ptr<ImageTextProcessor> MakeLlavaNextProcessor(const Settings& config) {
  return std::make_unique<LlavaNextProcessor>(config);
}

}  // namespace npukit
