// How Qwen-VL cuts an image into patches, and what its vision tower is told about each.
#ifndef NPUKIT_MODELS_FAMILIES_QWEN_VL_PATCH_LAYOUT_H_
#define NPUKIT_MODELS_FAMILIES_QWEN_VL_PATCH_LAYOUT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/image/image.h"
#include "sdk/base/settings.h"
#include "sdk/tensor/tensor.h"

namespace npukit::qwen_vl {

// Qwen2-VL, Qwen2.5-VL and Qwen3-VL.
enum class Version : uint8_t { kV2, kV25, kV3 };

// The tower's inputs beside its patches and their spans. Each is [1,patches], or as noted.
inline constexpr std::string_view kRows = "patch_rows";
inline constexpr std::string_view kColumns = "patch_columns";
inline constexpr std::string_view kWindowSpans = "window_spans";  // [1,patches,2]

// A patch's learned position is a weighted sum of the four nearest entries of a square table. The
// weights are f32[1,patches,1].
inline constexpr int kCorners = 4;
inline std::string CornerIndices(int corner) { return absl::StrCat("corner_indices.", corner); }
inline std::string CornerWeights(int corner) { return absl::StrCat("corner_weights.", corner); }

struct PatchLayout {
  int64_t patch_values() const { return channels * frames * patch_size * patch_size; }
  int64_t patches_per_token() const { return merge * merge; }

  // The side of the square of pixels that becomes one token.
  int64_t token_size() const { return patch_size * merge; }

  int64_t channels = Image::kChannels;
  int64_t patch_size = 1;

  // A patch spans this many frames of a video. A still image is repeated to fill them.
  int64_t frames = 1;

  // A square of `merge` by `merge` patches becomes one token.
  int64_t merge = 1;

  // The side of an attention window, in tokens. 0 if the tower has no windows.
  int64_t window = 0;

  // The side of the table of learned positions. 0 if the tower has none.
  int64_t table_side = 0;
};

// `vision` is the model's `vision_config`, and takes the errors.
PatchLayout ReadPatchLayout(const Settings& vision, Version version);

// The layers of Qwen3-VL's tower that each give a token a further part of its features.
std::vector<int64_t> ReadDeepstackLayers(const Settings& vision);

// A side of a patch or of a merged square, within a limit that keeps their products small.
int64_t ReadPatchSide(const Settings& config, std::string_view key, int64_t fallback);

struct TowerInputs {
  TensorMap tensors;

  // For each token of the image, row by row, its place in the tower's output. The tower takes
  // tokens window by window, so that each window is one span.
  std::vector<int64_t> places;
};

// `pixels` is the image's f32[patches,values] from "pixel_values", and `grid` its size in tokens.
TowerInputs MakeTowerInputs(const PatchLayout& layout, const Tensor& pixels, ImageSize grid);

}  // namespace npukit::qwen_vl

#endif  // NPUKIT_MODELS_FAMILIES_QWEN_VL_PATCH_LAYOUT_H_
