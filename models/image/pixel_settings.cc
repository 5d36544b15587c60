#include "models/image/pixel_settings.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

namespace npukit {
namespace {

constexpr int64_t kDefaultSide = 224;

std::vector<int64_t> ReadSides(const Settings& config, std::string_view key) {
  if (!config.json()[key].is_object()) return config.Ints(key, {kDefaultSide});
  const Settings size = config.Child(key);
  size.Require("longest_edge", Json());
  if (size.Has("shortest_edge")) return {size.Int("shortest_edge")};
  return {size.Int("height"), size.Int("width")};
}

std::vector<double> ReadPerChannel(const Settings& config, std::string_view key,
                                   const std::vector<double>& fallback) {
  std::vector<double> values = config.Floats(key, fallback);
  if (values.size() == 1) values.resize(Image::kChannels, values.front());
  if (values.size() == Image::kChannels) return values;
  config.Reject(key, "it must be one number, or one each for red, green and blue");
  return std::vector<double>(Image::kChannels, 1);
}

}  // namespace

int64_t ReadSquareSide(const Settings& config, std::string_view key) {
  const std::vector<int64_t> sides = ReadSides(config, key);
  if (!sides.empty() && sides.size() <= 2 && sides.front() == sides.back() && sides.front() >= 1 &&
      sides.front() <= kMaxProcessedSide) {
    return sides.front();
  }
  config.Reject(key, absl::StrCat("it must be a square with a side from 1 to ", kMaxProcessedSide));
  return kDefaultSide;
}

Filter ReadFilter(const Settings& config, Filter fallback) {
  const int64_t number = config.Int("resample", static_cast<int64_t>(fallback));
  if (number >= 0 && number <= static_cast<int64_t>(Filter::kHamming)) {
    return static_cast<Filter>(number);
  }
  config.Reject("resample",
                "it must be 0 (nearest), 1 (Lanczos), 2 (bilinear), 3 (bicubic), 4 (box) or 5 "
                "(Hamming)");
  return fallback;
}

Normalizer::Normalizer(const Settings& config, const Defaults& defaults) {
  const double scale =
      config.Bool("do_rescale", true) ? config.Float("rescale_factor", 1 / 255.0) : 1;
  std::vector<double> mean(Image::kChannels, 0);
  std::vector<double> deviation(Image::kChannels, 1);
  if (config.Bool("do_normalize", true)) {
    mean = ReadPerChannel(config, "image_mean", defaults.mean);
    deviation = ReadPerChannel(config, "image_std", defaults.deviation);
    if (std::ranges::count(deviation, 0.0) > 0) config.Reject("image_std", "it must not be zero");
  }
  for (int c = 0; c < Image::kChannels; ++c) {
    for (int level = 0; level < std::ssize(values_[c]); ++level) {
      values_[c][level] = (static_cast<float>(level * scale) - static_cast<float>(mean[c])) /
                          static_cast<float>(deviation[c]);
    }
  }
}

void Normalizer::Convert(const Image& image, int64_t top, int64_t left, int64_t side,
                         std::span<float> planes) const {
  CHECK_EQ(std::ssize(planes), Image::kChannels * side * side);
  auto target = planes.begin();
  for (int c = 0; c < Image::kChannels; ++c) {
    for (int64_t y = top; y < top + side; ++y) {
      for (int64_t x = left; x < left + side; ++x) *target++ = values_[c][image.at(y, x)[c]];
    }
  }
}

}  // namespace npukit
