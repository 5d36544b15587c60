#include "models/families/qwen_vl/patch_layout.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit::qwen_vl {
namespace {

struct Tap {
  int64_t index;
  float weight;
};

// The table entry below (`side` 0) or above (1) patch `index` of `count`, when the first and last
// patches lie on the table's edges.
Tap Interpolate(int64_t index, int64_t count, int64_t entries, int side) {
  const float place = static_cast<float>(index * (entries - 1)) /
                      static_cast<float>(std::max<int64_t>(count - 1, 1));
  const float below = std::floor(place);
  return {std::min(static_cast<int64_t>(below) + side, entries - 1),
          side == 0 ? 1 - (place - below) : place - below};
}

void AddCorners(const PatchLayout& layout, ImageSize grid, const std::vector<int32_t>& rows,
                const std::vector<int32_t>& columns, TensorMap& tensors) {
  const int64_t count = std::ssize(rows);
  const int64_t entries = layout.table_side;
  for (int corner = 0; corner < kCorners; ++corner) {
    std::vector<int32_t> indices(count);
    std::vector<float> weights(count);
    for (int64_t i = 0; i < count; ++i) {
      const Tap down = Interpolate(rows[i], grid.height * layout.merge, entries, corner / 2);
      const Tap across = Interpolate(columns[i], grid.width * layout.merge, entries, corner % 2);
      indices[i] = static_cast<int32_t>(down.index * entries + across.index);
      weights[i] = down.weight * across.weight;
    }
    tensors[CornerIndices(corner)] = Tensor::FromInts({1, count}, indices);
    tensors[CornerWeights(corner)] = Tensor::FromFloats({1, count, 1}, weights);
  }
}

// Gives every patch from the end of `spans` up to `end` the span of just those patches.
void CloseSpan(int64_t end, std::vector<int32_t>& spans) {
  const auto begin = static_cast<int32_t>(spans.size() / 2);
  for (int64_t i = begin; i < end; ++i)
    spans.insert(spans.end(), {begin, static_cast<int32_t>(end)});
}

}  // namespace

int64_t ReadPatchSide(const Settings& config, std::string_view key, int64_t fallback) {
  constexpr int64_t kMaxSide = 64;
  const int64_t side = config.Size(key, fallback);
  if (side <= kMaxSide) return side;
  config.Reject(key, absl::StrCat("the limit is ", kMaxSide));
  return 1;
}

PatchLayout ReadPatchLayout(const Settings& vision, Version version) {
  PatchLayout layout{
      .channels = ReadPatchSide(vision, "in_channels", Image::kChannels),
      .patch_size = ReadPatchSide(vision, "patch_size", version == Version::kV3 ? 16 : 14),
      .frames = ReadPatchSide(vision, "temporal_patch_size", 2),
      .merge = ReadPatchSide(vision, "spatial_merge_size", 2)};
  if (version == Version::kV25) {
    layout.window = vision.Size("window_size", 112) / layout.token_size();
    if (layout.window == 0) {
      vision.Reject("window_size",
                    absl::StrCat("it must span a token, ", layout.token_size(), " pixels"));
    }
  }
  if (version == Version::kV3) {
    layout.table_side =
        static_cast<int64_t>(std::sqrt(vision.Size("num_position_embeddings", 2304)));
  }
  return layout;
}

std::vector<int64_t> ReadDeepstackLayers(const Settings& vision) {
  constexpr std::string_view kKey = "deepstack_visual_indexes";
  const int64_t depth = vision.Size("depth", 27);
  std::vector<int64_t> layers = vision.Ints(kKey, {8, 16, 24});
  const bool rises = std::ranges::adjacent_find(layers, std::greater_equal()) == layers.end();
  if (layers.empty() || (rises && layers.front() >= 0 && layers.back() < depth)) return layers;
  vision.Reject(kKey,
                absl::StrCat("it must list layers from 0 to ", depth - 1, " in rising order"));
  return {};
}

TowerInputs MakeTowerInputs(const PatchLayout& layout, const Tensor& pixels, ImageSize grid) {
  const int64_t unit = layout.patches_per_token();
  const int64_t count = pixels.dim(0);
  const int64_t window = layout.window > 0 ? layout.window : std::max(grid.height, grid.width);
  TowerInputs inputs{.places = std::vector<int64_t>(grid.area())};
  std::vector<Tensor> tokens;
  std::vector<int32_t> rows, columns, window_spans, spans;
  const auto add_token = [&](int64_t y, int64_t x) {
    inputs.places[y * grid.width + x] = std::ssize(tokens);
    tokens.push_back(pixels.Rows((y * grid.width + x) * unit, unit));
    for (int64_t i = 0; i < unit; ++i) {
      rows.push_back(static_cast<int32_t>(y * layout.merge + i / layout.merge));
      columns.push_back(static_cast<int32_t>(x * layout.merge + i % layout.merge));
    }
  };
  for (int64_t top = 0; top < grid.height; top += window) {
    for (int64_t left = 0; left < grid.width; left += window) {
      for (int64_t y = top; y < std::min(top + window, grid.height); ++y) {
        for (int64_t x = left; x < std::min(left + window, grid.width); ++x) add_token(y, x);
      }
      CloseSpan(std::ssize(rows), window_spans);
    }
  }
  CloseSpan(count, spans);

  TensorMap& tensors = inputs.tensors;
  tensors.emplace(signature::kPatches, Concat(tokens, 0).Reshaped({1, count, pixels.dim(1)}));
  tensors.emplace(signature::kEncoderSpans, Tensor::FromInts({1, count, 2}, spans));
  tensors.emplace(kWindowSpans, Tensor::FromInts({1, count, 2}, window_spans));
  tensors.emplace(kRows, Tensor::FromInts({1, count}, rows));
  tensors.emplace(kColumns, Tensor::FromInts({1, count}, columns));
  if (layout.table_side > 0) AddCorners(layout, grid, rows, columns, tensors);
  return inputs;
}

}  // namespace npukit::qwen_vl
