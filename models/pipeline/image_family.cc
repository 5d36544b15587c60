#include "models/pipeline/image_family.h"

#include <algorithm>
#include <array>

#include "models/image/anyres.h"
#include "models/image/gemma3_processor.h"
#include "models/image/llava_next_processor.h"
#include "models/pipeline/inputs.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

// transformers reads `NAME_id` and writes `NAME_index`.
int32_t ReadTokenId(const Settings& config, const std::string& name, int64_t fallback) {
  return static_cast<int32_t>(config.Int(name + "_id", config.Int(name + "_index", fallback)));
}

class LlavaNext final : public ImageFamily {
 public:
  explicit LlavaNext(const Settings& config)
      : image_token_(ReadTokenId(config, "image_token", 32000)) {
    const Settings vision = config.Child("vision_config");
    patch_size_ =
        vision.Size("patch_size", vision.json()["model_type"] == "siglip_vision_model" ? 16 : 32);
    grids_ = ReadAnyresGrids(config, vision.Size("image_size", 224));
  }

  int32_t image_token() const override { return image_token_; }

  absl::StatusOr<TensorMap> Process(const std::string& folder,
                                    std::span<const Image> images) const override {
    NPUKIT_ASSIGN_OR_RETURN(const auto processor, LlavaNextImageProcessor::Load(folder));
    std::vector<Tensor> tiles;
    std::vector<ImageSize> sizes;
    for (const Image& image : images) {
      NPUKIT_ASSIGN_OR_RETURN(tiles.emplace_back(), processor.Process(image));
      sizes.push_back(image.size);
    }
    return Inputs(Concat(tiles, 0), sizes);
  }

  absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                               const Encoder& tower) const override {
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
                              tower.Run({{"pixel_values", rest.Rows(0, layout.tiles)}}));
      NPUKIT_ASSIGN_OR_RETURN(features.emplace_back(), Pack(tiles, layout));
    }
    return features;
  }

  absl::StatusOr<Blank> MakeBlank(int64_t count, const TensorType& tile) const override {
    const ImageSize size = grids_.pinpoints.front();
    NPUKIT_ASSIGN_OR_RETURN(const AnyresLayout layout, LayOutAnyres(grids_, patch_size_, size));
    TensorType type = tile;
    type.shape[0] = count * layout.tiles;
    return Blank{Inputs(Tensor::Zeros(type), std::vector(count, size)), std::ssize(layout.order)};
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

class Gemma3 final : public ImageFamily {
 public:
  explicit Gemma3(const Settings& config)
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
                                               const Encoder& tower) const override {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor all, tower.Run(inputs));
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

Tensor MarkImageTokens(const Tensor& ids, int32_t image_token) {
  std::vector<int32_t> types = ids.ToInts();
  for (int32_t& value : types) value = value == image_token;
  return Tensor::FromInts(ids.shape(), types);
}

absl::StatusOr<std::unique_ptr<ImageFamily>> MakeImageFamily(const Json& config) {
  const Settings settings(config, "config.json");
  std::unique_ptr<ImageFamily> family;
  if (config["model_type"] == "llava_next") family = std::make_unique<LlavaNext>(settings);
  if (config["model_type"] == "gemma3") family = std::make_unique<Gemma3>(settings);
  NPUKIT_RETURN_IF_ERROR(settings.status());
  return family;
}

}  // namespace npukit
