#include "models/image/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace npukit {
namespace {

// Equal bytes need Pillow's arithmetic: weights in this fixed point, and 8 bits between the passes.
constexpr int kWeightBits = 22;
constexpr int32_t kOne = 1 << kWeightBits;

// The source pixels that make one result pixel, along one axis.
struct Taps {
  int64_t first;
  std::vector<int32_t> weights;
};

double Sinc(double x) {
  return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
}

double Radius(Filter filter) {
  if (filter == Filter::kBox) return 0.5;
  if (filter == Filter::kBicubic) return 2;
  return filter == Filter::kLanczos ? 3 : 1;
}

double Kernel(Filter filter, double offset) {
  if (filter == Filter::kBox) return offset > -0.5 && offset <= 0.5 ? 1 : 0;
  const double x = std::abs(offset);
  if (x >= Radius(filter)) return 0;
  switch (filter) {
    case Filter::kLanczos:
      return Sinc(x) * Sinc(x / 3);
    case Filter::kBicubic:  // Catmull-Rom.
      return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (((x - 5) * x + 8) * x - 4);
    case Filter::kHamming:  // Pillow's two constants are single precision.
      return x == 0 ? 1 : Sinc(x) * (0.54f + 0.46f * std::cos(x * std::numbers::pi));
    default:
      return 1 - x;
  }
}

std::vector<Taps> NearestTaps(int64_t from, int64_t to) {
  const double scale = static_cast<double>(from) / to;
  std::vector<Taps> result;
  // A running sum and a product round differently on a pixel's edge. Pillow keeps a sum.
  double center = scale / 2;
  for (int64_t i = 0; i < to; ++i, center += scale) {
    result.push_back({std::min(static_cast<int64_t>(center), from - 1), {kOne}});
  }
  return result;
}

std::vector<Taps> MakeTaps(int64_t from, int64_t to, Filter filter) {
  if (filter == Filter::kNearest) return NearestTaps(from, to);
  const double scale = static_cast<double>(from) / to;
  // Shrinking widens the kernel, so that every source pixel counts.
  const double widening = std::max(scale, 1.0);
  const double radius = Radius(filter) * widening;
  std::vector<Taps> result(to);
  std::vector<double> weights;
  for (int64_t i = 0; i < to; ++i) {
    const double center = (i + 0.5) * scale;
    const auto first = std::max<int64_t>(std::floor(center - radius + 0.5), 0);
    const auto end = std::min<int64_t>(std::floor(center + radius + 0.5), from);
    weights.clear();
    for (int64_t at = first; at < end; ++at) {
      weights.push_back(Kernel(filter, (at - center + 0.5) * (1 / widening)));
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    result[i].first = first;
    for (const double weight : weights) {
      result[i].weights.push_back(sum == 0 ? 0 : std::lround(weight / sum * kOne));
    }
  }
  return result;
}

uint8_t ToByte(int32_t sum) { return std::clamp((sum + kOne / 2) >> kWeightBits, 0, 255); }

Image ResizeWidth(const Image& image, int64_t width, Filter filter) {
  if (width == image.size.width) return image;
  const std::vector<Taps> columns = MakeTaps(image.size.width, width, filter);
  Image result = Image::Black({.height = image.size.height, .width = width});
  uint8_t* target = result.pixels.data();
  for (int64_t y = 0; y < image.size.height; ++y) {
    for (const Taps& taps : columns) {
      const uint8_t* source = image.at(y, taps.first);
      std::array<int32_t, Image::kChannels> sums{};
      for (const int32_t weight : taps.weights) {
        for (int32_t& sum : sums) sum += weight * *source++;
      }
      target = std::ranges::transform(sums, target, ToByte).out;
    }
  }
  return result;
}

Image ResizeHeight(const Image& image, int64_t height, Filter filter) {
  if (height == image.size.height) return image;
  Image result = Image::Black({.height = height, .width = image.size.width});
  uint8_t* target = result.pixels.data();
  std::vector<int32_t> sums(image.size.width * Image::kChannels);
  for (const Taps& taps : MakeTaps(image.size.height, height, filter)) {
    const uint8_t* source = image.at(taps.first, 0);
    std::ranges::fill(sums, 0);
    for (const int32_t weight : taps.weights) {
      for (int32_t& sum : sums) sum += weight * *source++;
    }
    target = std::ranges::transform(sums, target, ToByte).out;
  }
  return result;
}

}  // namespace

Image Resize(const Image& image, ImageSize size, Filter filter) {
  // Pillow shortens a very tall image first, which keeps the one between the passes small.
  if (image.size.height > 100 * image.size.width && size.height < image.size.height) {
    return ResizeWidth(ResizeHeight(image, size.height, filter), size.width, filter);
  }
  return ResizeHeight(ResizeWidth(image, size.width, filter), size.height, filter);
}

}  // namespace npukit
