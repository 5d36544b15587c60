#include "models/families/idefics3/tile_layout.h"

#include <algorithm>
#include <array>

#include "models/families/idefics3/image_processor.h"
#include "models/families/processor.h"
#include "models/image/pixel_settings.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit::idefics3 {
namespace {

// Whether each patch, row by row, has a pixel that the mask keeps.
std::vector<bool> KeptPatches(std::span<const int32_t> mask, int64_t size, int64_t patch_size) {
  const int64_t side = size / patch_size;
  std::vector<bool> kept(side * side, mask.empty());
  for (int64_t i = 0; i < std::ssize(mask); ++i) {
    const int64_t y = i / size / patch_size;
    const int64_t x = i % size / patch_size;
    if (mask[i] != 0 && y < side && x < side) kept[y * side + x] = true;
  }
  return kept;
}

// [patches,values], row by row. Pixels past the last whole patch are dropped.
Tensor CutIntoPatches(const Tensor& tile, int64_t patch_size) {
  const int64_t side = tile.dim(1) / patch_size;
  const Tensor used = Slice(Slice(tile, 1, 0, side * patch_size), 2, 0, side * patch_size);
  return Transpose(used.Reshaped({tile.dim(0), side, patch_size, side, patch_size}),
                   std::to_array<int64_t>({1, 3, 0, 2, 4}))
      .Reshaped({side * side, tile.dim(0) * patch_size * patch_size});
}

}  // namespace

absl::StatusOr<int64_t> TileLayout::Tokens(int64_t tile_size) const {
  const int64_t side = tile_size / patch_size;
  if (side > 0 && side % scale == 0 && side * side <= kMaxPatches)
    return side * side / (scale * scale);
  return InvalidArgument("a tile of ", tile_size, " pixels has ", side, " by ", side,
                         " patches; that must be a positive multiple of `scale_factor`, ", scale,
                         ", and at most ", kMaxPatches, " in all");
}

absl::StatusOr<int64_t> TileLayout::LargestTile(const std::vector<int64_t>& option,
                                                const std::string& folder) const {
  if (!option.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(const ImageSize size, ParseImageSize(option));
    if (size.height == size.width) return size.height;
    return InvalidArgument("`image_size` is ", ToString(option),
                           "; for this model it is the side of a square tile");
  }
  if (folder.empty()) return image_size;
  // A processor that is absent or wrong is reported when an image is given to it.
  const absl::StatusOr<Idefics3ImageProcessor> processor = Idefics3ImageProcessor::Load(folder);
  if (!processor.ok() || !Tokens(processor->tile_size()).ok()) return image_size;
  return std::max(image_size, processor->tile_size());
}

TileLayout ReadTileLayout(const Settings& config) {
  const Settings vision = config.Child("vision_config");
  const TileLayout layout{.channels = vision.Size("num_channels", 3),
                          .image_size = vision.Size("image_size", 224),
                          .patch_size = vision.Size("patch_size", 32),
                          .scale = config.Size("scale_factor", 2)};
  if (layout.image_size < layout.patch_size || layout.image_size > kMaxProcessedSide) {
    vision.Reject("image_size",
                  absl::StrCat("it must be from `patch_size` to ", kMaxProcessedSide));
    return {};
  }
  if (layout.scale > layout.table_side()) {
    config.Reject("scale_factor", "it must be at most the patches of a tile's side");
    return {};
  }
  return layout;
}

std::vector<int64_t> StretchPositions(int64_t count, int64_t entries) {
  // A patch often lies just on a boundary, and then the last bit decides. So these are rounded as
  // torch.arange rounds them on x86: in whole runs of 16, every 8 count on from a float.
  const double step = 1 / static_cast<double>(entries);
  std::vector<float> boundaries(entries - 1);
  for (int64_t i = 0; i < entries - 1; ++i) {
    const int64_t lane = i < (entries - 1) / 16 * 16 ? i % 8 : 0;
    const auto base = static_cast<float>(step + step * static_cast<double>(i - lane));
    boundaries[i] = static_cast<float>(base + step * static_cast<double>(lane));
  }
  std::vector<int64_t> positions(count);
  for (int64_t i = 0; i < count; ++i) {
    const float fraction = static_cast<float>(i) * (1 / static_cast<float>(count));
    positions[i] = std::ranges::upper_bound(boundaries, fraction) - boundaries.begin();
  }
  return positions;
}

absl::StatusOr<TensorMap> MakeTowerInputs(const TileLayout& layout, const Tensor& tile,
                                          std::span<const int32_t> mask) {
  const int64_t side = tile.dim(1) / layout.patch_size;
  const int64_t count = side * side;
  const std::vector<bool> kept = KeptPatches(mask, tile.dim(1), layout.patch_size);
  ImageSize extent;
  while (extent.height < side && kept[extent.height * side]) ++extent.height;
  while (extent.width < side && kept[extent.width]) ++extent.width;
  const std::vector<int64_t> rows = StretchPositions(extent.height, layout.table_side());
  const std::vector<int64_t> columns = StretchPositions(extent.width, layout.table_side());

  // A span cannot have holes, so the patches that are kept go first. The others see those, and
  // still take part in the pixel shuffle.
  const Tensor patches = CutIntoPatches(tile, layout.patch_size);
  std::vector<Tensor> placed(count);
  std::vector<int32_t> positions(count), spans(2 * count), shuffle(count);
  const int64_t scale = layout.scale;
  int64_t next_kept = 0;
  int64_t next_masked = extent.area();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t y = i / side;
    const int64_t x = i % side;
    if (extent.area() == 0 || kept[i] != (y < extent.height && x < extent.width)) {
      return InvalidArgument(
          "`pixel_attention_mask` must keep a rectangle at the top left of each tile");
    }
    const int64_t place = kept[i] ? next_kept++ : next_masked++;
    placed[place] = patches.Row(i);
    if (kept[i])
      positions[place] = static_cast<int32_t>(rows[y] * layout.table_side() + columns[x]);
    spans[2 * place + 1] = static_cast<int32_t>(extent.area());
    const int64_t token = y / scale * (side / scale) + x / scale;
    shuffle[(token * scale + y % scale) * scale + x % scale] = static_cast<int32_t>(place);
  }
  TensorMap inputs;
  inputs.emplace(signature::kPatches, Stack(placed).Reshaped({1, count, patches.dim(1)}));
  inputs.emplace(signature::kPositions, Tensor::FromInts({1, count}, positions));
  inputs.emplace(signature::kEncoderSpans, Tensor::FromInts({1, count, 2}, spans));
  inputs.emplace(kShuffle, Tensor::FromInts({1, count}, shuffle));
  return inputs;
}

}  // namespace npukit::idefics3
