#include "models/families/processor.h"

#include <algorithm>

#include "models/families/architecture.h"
#include "sdk/base/status.h"

namespace npukit {

absl::StatusOr<std::unique_ptr<ImageTextProcessor>> MakeImageTextProcessor(const Json& config) {
  const absl::StatusOr<const Architecture*> architecture = FindArchitecture({config, ""});
  if (!architecture.ok() || (*architecture)->make_image_text_processor == nullptr) return nullptr;
  const Settings settings(config, "config.json");
  std::unique_ptr<ImageTextProcessor> processor =
      (*architecture)->make_image_text_processor(settings);
  NPUKIT_RETURN_IF_ERROR(settings.status());
  return processor;
}

absl::StatusOr<ImageSize> ParseImageSize(const std::vector<int64_t>& image_size) {
  if (image_size.empty() || image_size.size() > 2 || std::ranges::min(image_size) < 1 ||
      std::ranges::max(image_size) > kMaxImageSide) {
    return InvalidArgument("`image_size` is ", ToString(image_size),
                           "; it must be a side, or a height and a width, from 1 to ",
                           kMaxImageSide);
  }
  return ImageSize{image_size.front(), image_size.back()};
}

Tensor MarkImageTokens(const Tensor& ids, int32_t image_token) {
  std::vector<int32_t> types = ids.ToInts();
  for (int32_t& value : types) value = value == image_token;
  return Tensor::FromInts(ids.shape(), types);
}

int32_t ReadTokenId(const Settings& config, const std::string& name, int64_t fallback) {
  return static_cast<int32_t>(config.Int(name + "_id", config.Int(name + "_index", fallback)));
}

}  // namespace npukit
