#include "models/families/idefics3/processor.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "models/families/idefics3/image_processor.h"
#include "models/families/idefics3/tile_layout.h"
#include "models/inputs/inputs.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit::idefics3 {
namespace {

constexpr std::string_view kMask = "pixel_attention_mask";
constexpr std::string_view kSeparator = "<fake_token_around_image>";

// What the model was trained to read for one image. `tile` is the image tokens of one tile.
std::string ImageText(ImageSize grid, const std::string& tile) {
  std::string text;
  for (int64_t row = 1; row <= grid.height; ++row) {
    for (int64_t column = 1; column <= grid.width; ++column)
      absl::StrAppend(&text, kSeparator, "<row_", row, "_col_", column, ">", tile);
    text += row == grid.height ? "\n\n" : "\n";
  }
  return absl::StrCat(text, kSeparator, "<global-img>", tile, kSeparator);
}

class Idefics3Processor final : public ImageTextProcessor {
 public:
  explicit Idefics3Processor(const Settings& config)
      : image_token_(ReadTokenId(config, "image_token", 128257)), layout_(ReadTileLayout(config)) {}

  std::vector<std::string_view> input_names() const override { return {"pixel_values", kMask}; }
  int32_t image_token() const override { return image_token_; }

  absl::StatusOr<Processed> Process(std::span<const Image> images, const Tokenizer& tokenizer,
                                    const ProcessOptions& options) const override {
    NPUKIT_ASSIGN_OR_RETURN(const auto processor, Idefics3ImageProcessor::Load(options.folder));
    NPUKIT_ASSIGN_OR_RETURN(const int64_t tokens,
                            WithContext(layout_.Tokens(processor.tile_size()), "`max_image_size`"));
    NPUKIT_ASSIGN_OR_RETURN(const Settings settings, Settings::LoadOptional(JoinPath(
                                                         options.folder, "processor_config.json")));
    if (settings.Size("image_seq_len", tokens) != tokens)
      settings.Reject("image_seq_len", absl::StrCat("the tower makes ", tokens, " of a tile"));
    NPUKIT_RETURN_IF_ERROR(settings.status());
    if (!tokenizer.TokenId(kSeparator).has_value())
      return InvalidArgument("the tokenizer lacks ", kSeparator, ", which goes around an image");

    std::string tile;
    for (int64_t i = 0; i < tokens; ++i) tile += *tokenizer.Token(image_token_);
    Processed processed;
    std::vector<Tensor> tiles;
    for (const Image& image : images) {
      NPUKIT_ASSIGN_OR_RETURN(tiles.emplace_back(), processor.Process(image));
      processed.texts.push_back(ImageText(processor.Grid(image.size), tile));
    }
    // Every tile is full, so the mask is left out.
    const Tensor all = Concat(tiles, 0);
    processed.inputs["pixel_values"] =
        all.Reshaped({1, all.dim(0), all.dim(1), all.dim(2), all.dim(3)});
    return processed;
  }

  absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                               VisionEncoder tower) const override {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor pixels, FindInput(inputs, "pixel_values"));
    if (pixels.rank() != 5 || pixels.dim(2) != layout_.channels || pixels.dim(3) != pixels.dim(4) ||
        pixels.elements() == 0 || !IsFloat(pixels.dtype())) {
      return InvalidArgument("`pixel_values` is ", ToString(pixels.type()),
                             "; it must be floats of shape [batch,tiles,", layout_.channels,
                             ",size,size]");
    }
    const int64_t size = pixels.dim(4);
    NPUKIT_RETURN_IF_ERROR(WithContext(layout_.Tokens(size).status(), "`pixel_values`"));
    NPUKIT_ASSIGN_OR_RETURN(
        const std::vector<int32_t> masks,
        ReadIntegers(inputs, kMask, {pixels.dim(0), pixels.dim(1), size, size}));
    std::vector<Tensor> features;
    for (int64_t i = 0; i < pixels.dim(0) * pixels.dim(1); ++i) {
      const Tensor tile = pixels.Row(i / pixels.dim(1)).Row(i % pixels.dim(1)).As(DType::kF32);
      // Tiles of zeros pad the rows that have fewer than others.
      if (std::ranges::all_of(tile.values<float>(), [](float value) { return value == 0; }))
        continue;
      std::span<const int32_t> mask = masks;
      if (!mask.empty()) mask = mask.subspan(i * size * size, size * size);
      NPUKIT_ASSIGN_OR_RETURN(const TensorMap patches, MakeTowerInputs(layout_, tile, mask));
      NPUKIT_ASSIGN_OR_RETURN(
          const Tensor output,
          WithContext(tower(patches), absl::StrCat("a tile of ", size, " pixels a side")));
      features.push_back(output.Row(0));
    }
    return features;
  }

  absl::StatusOr<Blank> MakeBlank(const BlankOptions& options) const override {
    NPUKIT_ASSIGN_OR_RETURN(int64_t size, layout_.LargestTile(options.image_size, options.folder));
    int64_t tiles = 1;
    // With a processor, an image has the tiles of a photograph of 3 by 4.
    if (const auto processor = Idefics3ImageProcessor::Load(options.folder);
        !options.folder.empty() && processor.ok()) {
      tiles += processor->Grid({480, 640}).area();
      if (options.image_size.empty()) size = processor->tile_size();
    }
    NPUKIT_ASSIGN_OR_RETURN(const int64_t tokens, layout_.Tokens(size));
    const TensorType type{DType::kF32, {1, options.count * tiles, layout_.channels, size, size}};
    return Blank{{{"pixel_values", Tensor::Zeros(type)}}, tiles * tokens};
  }

 private:
  int32_t image_token_;
  TileLayout layout_;
};

}  // namespace

std::unique_ptr<ImageTextProcessor> MakeProcessor(const Settings& config) {
  return std::make_unique<Idefics3Processor>(config);
}

}  // namespace npukit::idefics3
