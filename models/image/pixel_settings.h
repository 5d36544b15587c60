// The settings that transformers' image processors have in common.
#ifndef NPUKIT_MODELS_IMAGE_PIXEL_SETTINGS_H_
#define NPUKIT_MODELS_IMAGE_PIXEL_SETTINGS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "models/image/image.h"
#include "models/image/resize.h"
#include "sdk/base/settings.h"

namespace npukit {

// The longest side of a tile, or of a grid of tiles.
inline constexpr int64_t kMaxProcessedSide = 8192;

// A side given as N, [N, N], {"height": N, "width": N} or {"shortest_edge": N}; 224 if absent.
// Vision towers take squares, so anything else is rejected. Errors go to `config`.
int64_t ReadSquareSide(const Settings& config, std::string_view key);

// Reads `resample`.
Filter ReadFilter(const Settings& config, Filter fallback);

// Rescales and normalises bytes.
class Normalizer {
 public:
  struct Defaults {
    std::vector<double> mean;
    std::vector<double> deviation;
  };

  Normalizer(const Settings& config, const Defaults& defaults);

  // Fills `planes`, [3, side, side], from the square of `image` whose corner is at `top`, `left`.
  void Convert(const Image& image, int64_t top, int64_t left, int64_t side,
               std::span<float> planes) const;

 private:
  std::array<std::array<float, 256>, Image::kChannels> values_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_IMAGE_PIXEL_SETTINGS_H_
