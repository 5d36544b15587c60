#include "models/families/qwen_vl/processor.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <tuple>

#include "models/families/qwen_vl/image_processor.h"
#include "models/families/qwen_vl/positions.h"
#include "models/inputs/inputs.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit::qwen_vl {
namespace {

constexpr std::string_view kGrids = "image_grid_thw";
constexpr std::string_view kTokenTypes = "mm_token_type_ids";

class QwenVlProcessor final : public ImageTextProcessor {
 public:
  QwenVlProcessor(const Settings& config, Version version)
      : image_token_(ReadTokenId(config, "image_token", 151655)),
        video_token_(ReadTokenId(config, "video_token", 151656)),
        layout_(ReadPatchLayout(config.Child("vision_config"), version)) {
    const Settings text = config.Has("text_config") ? config.Child("text_config") : config;
    context_ = text.Size("max_position_embeddings", Settings::kMaxSize);
    if (version == Version::kV3)
      deepstack_parts_ = std::ssize(ReadDeepstackLayers(config.Child("vision_config")));
  }

  std::vector<std::string_view> input_names() const override {
    return {"pixel_values", kGrids, kTokenTypes};
  }
  std::string_view token_types_name() const override { return kTokenTypes; }
  int32_t image_token() const override { return image_token_; }
  int32_t video_token() const override { return video_token_; }

  absl::StatusOr<Processed> Process(std::span<const Image> images, const Tokenizer& tokenizer,
                                    const ProcessOptions& options) const override {
    NPUKIT_ASSIGN_OR_RETURN(const auto processor, Qwen2VlImageProcessor::Load(options.folder));
    for (const auto& [key, field] : {std::tuple("patch_size", &PatchLayout::patch_size),
                                     {"temporal_patch_size", &PatchLayout::frames},
                                     {"merge_size", &PatchLayout::merge}}) {
      if (processor.layout().*field == layout_.*field) continue;
      return InvalidArgument("the image processor's `", key, "` is ", processor.layout().*field,
                             ", and the model's is ", layout_.*field);
    }
    const std::string token = *tokenizer.Token(image_token_);
    std::vector<Tensor> patches;
    std::vector<ImageSize> grids;
    std::vector<std::string> texts;
    for (const Image& image : images) {
      NPUKIT_ASSIGN_OR_RETURN(patches.emplace_back(), processor.Process(image));
      NPUKIT_ASSIGN_OR_RETURN(grids.emplace_back(), processor.Grid(image.size));
      std::string& text = texts.emplace_back();
      for (int64_t i = 0; i < grids.back().area(); ++i) text += token;
    }
    return Processed{Inputs(Concat(patches, 0), grids), std::move(texts)};
  }

  absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                               VisionEncoder tower) const override {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<ImageSize> grids, ReadGrids(inputs));
    NPUKIT_RETURN_IF_ERROR(CheckTokenTypes(inputs));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor pixels, FindInput(inputs, "pixel_values"));
    Shape expected = {0, layout_.patch_values()};
    for (const ImageSize& grid : grids) expected[0] += grid.area() * layout_.patches_per_token();
    if (pixels.shape() != expected || !IsFloat(pixels.dtype())) {
      return InvalidArgument("`pixel_values` is ", ToString(pixels.type()), "; for this `", kGrids,
                             "` it must be floats of shape ", ToString(expected));
    }
    std::vector<Tensor> features;
    int64_t next = 0;
    for (const ImageSize& grid : grids) {
      const int64_t count = grid.area() * layout_.patches_per_token();
      NPUKIT_ASSIGN_OR_RETURN(
          features.emplace_back(),
          WithContext(Encode(pixels.Rows(next, count), grid, tower),
                      absl::StrCat("an image scaled to ", grid.height * layout_.token_size(), ",",
                                   grid.width * layout_.token_size(), " pixels")));
      next += count;
    }
    return features;
  }

  absl::Status Complete(const TensorMap& inputs, std::span<Tokens> rows) const override {
    if (inputs.contains("inputs_embeds")) {
      // They add nothing to the layers that an image's further parts join.
      for (Tokens& row : rows)
        row.embeddings = Pad(row.embeddings, 1, 0, deepstack_parts_ * row.embeddings.dim(1));
    }
    if (!inputs.contains("pixel_values")) {
      if (inputs.contains(kGrids)) return InvalidArgument("`", kGrids, "` needs `pixel_values`");
      return CheckTokenTypes(inputs);
    }
    if (inputs.contains("position_ids")) return absl::OkStatus();
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<ImageSize> grids, ReadGrids(inputs));
    return AssignPositions(grids, rows);
  }

  absl::StatusOr<Blank> MakeBlank(const BlankOptions& options) const override {
    ImageSize grid;
    if (options.image_size.empty()) {
      // 3 by 4, like a photograph. It is smaller only if the context or the tower is very short.
      constexpr int64_t kTokens = int64_t{18} * 24;
      const int64_t room =
          std::min(context_ / 10, options.tower_input.dim(1) / layout_.patches_per_token());
      const int64_t tokens = std::clamp<int64_t>(room, 1, kTokens);
      grid.height = std::max<int64_t>(std::sqrt(0.75 * static_cast<double>(tokens)), 1);
      grid.width = tokens / grid.height;
    } else {
      NPUKIT_ASSIGN_OR_RETURN(grid, GridOfOption(layout_, options.image_size));
    }
    const Tensor pixels = Tensor::Zeros(
        {DType::kF32,
         {options.count * grid.area() * layout_.patches_per_token(), layout_.patch_values()}});
    return Blank{Inputs(pixels, std::vector(options.count, grid)), grid.area()};
  }

 private:
  TensorMap Inputs(const Tensor& pixels, std::span<const ImageSize> grids) const {
    std::vector<int32_t> numbers;
    for (const ImageSize& grid : grids) {
      numbers.insert(numbers.end(), {1, static_cast<int32_t>(grid.height * layout_.merge),
                                     static_cast<int32_t>(grid.width * layout_.merge)});
    }
    return {{"pixel_values", pixels},
            {std::string(kGrids), Tensor::FromInts({std::ssize(grids), 3}, numbers)}};
  }

  // The size of each image in tokens.
  absl::StatusOr<std::vector<ImageSize>> ReadGrids(const TensorMap& inputs) const {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor given, FindInput(inputs, kGrids));
    const int64_t count = std::max<int64_t>(given.elements() / 3, 1);
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> numbers,
                            ReadIntegers(inputs, kGrids, {count, 3}));
    std::vector<ImageSize> grids;
    for (int64_t i = 0; i < count; ++i) {
      const ImageSize size{numbers[3 * i + 1], numbers[3 * i + 2]};
      if (numbers[3 * i] != 1) {
        return Unsupported("`", kGrids, "` gives image ", i, " a length in time of ",
                           numbers[3 * i], "; it must be 1, since videos are not implemented");
      }
      if (std::min(size.height, size.width) < 1 || size.height % layout_.merge != 0 ||
          size.width % layout_.merge != 0 || size.area() > kMaxPatches) {
        return InvalidArgument("`", kGrids, "` gives image ", i, " ", size.height, " by ",
                               size.width, " patches; each must be a positive multiple of ",
                               layout_.merge, ", and no `image_size` takes more than ", kMaxPatches,
                               " in all");
      }
      grids.push_back({size.height / layout_.merge, size.width / layout_.merge});
    }
    return grids;
  }

  // transformers finds the images by these types, and npukit by their token. Without the types,
  // transformers' Qwen2.5-VL would count an image's positions as it counts those of text.
  absl::Status CheckTokenTypes(const TensorMap& inputs) const {
    if (!inputs.contains(kTokenTypes)) {
      if (!inputs.contains("pixel_values") || inputs.contains("position_ids"))
        return absl::OkStatus();
      return InvalidArgument("the input `", kTokenTypes,
                             "` is missing; images need it, or `position_ids`");
    }
    const auto ids = inputs.find("input_ids");
    const std::vector<int32_t> types = inputs.find(kTokenTypes)->second.ToInts();
    if (std::ranges::count(types, 2) > 0)
      return Unsupported("`", kTokenTypes, "` marks a video; videos are not implemented");
    // As in transformers, they have no effect on `inputs_embeds`.
    if (ids == inputs.end() || types == MarkImageTokens(ids->second, image_token_).ToInts())
      return absl::OkStatus();
    return InvalidArgument("`", kTokenTypes, "` must be 1 where `input_ids` has the image token, ",
                           image_token_, ", and 0 elsewhere");
  }

  absl::StatusOr<Tensor> Encode(const Tensor& pixels, ImageSize grid, VisionEncoder tower) const {
    const TowerInputs inputs = MakeTowerInputs(layout_, pixels, grid);
    const absl::StatusOr<Tensor> result = tower(inputs.tensors);
    if (absl::IsResourceExhausted(result.status())) {
      return WithContext(result.status(),
                         "too large for the device (scale it down, or lower the processor's "
                         "`max_pixels`)");
    }
    NPUKIT_RETURN_IF_ERROR(result.status());
    const Tensor& output = *result;
    if (output.dim(1) != grid.area())
      return absl::DataLossError("the package's vision tower does not fit its config");
    std::vector<Tensor> rows;
    rows.reserve(inputs.places.size());
    for (const int64_t place : inputs.places) rows.push_back(output.Row(0).Row(place));
    return Stack(rows);
  }

  int32_t image_token_;
  int32_t video_token_;
  PatchLayout layout_;
  int64_t context_;
  int64_t deepstack_parts_ = 0;
};

}  // namespace

std::unique_ptr<ImageTextProcessor> MakeProcessor(const Settings& config, Version version) {
  return std::make_unique<QwenVlProcessor>(config, version);
}

absl::StatusOr<ImageSize> GridOfOption(const PatchLayout& layout,
                                       const std::vector<int64_t>& image_size) {
  NPUKIT_ASSIGN_OR_RETURN(const ImageSize size, ParseImageSize(image_size));
  const int64_t unit = layout.token_size();
  const ImageSize grid{(size.height + unit - 1) / unit, (size.width + unit - 1) / unit};
  const int64_t patches = grid.area() * layout.patches_per_token();
  if (patches <= kMaxPatches) return grid;
  return InvalidArgument("`image_size` is ", ToString(image_size), ", which is ", patches,
                         " patches; the limit is ", kMaxPatches);
}

}  // namespace npukit::qwen_vl
