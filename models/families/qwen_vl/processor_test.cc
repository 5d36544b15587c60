#include "models/families/qwen_vl/processor.h"

#include "sdk/base/testing.h"

namespace npukit::qwen_vl {
namespace {

TEST(ProcessorTest, AnImageThatExhaustsTheDeviceSaysWhatToLower) {
  const auto processor =
      MakeProcessor(Settings(Json::Parse("{}").value(), "config"), Version::kV25);
  ASSERT_OK_AND_ASSIGN(const ImageTextProcessor::Blank blank,
                       processor->MakeBlank({.image_size = {56, 84}}));
  TensorMap inputs = blank.inputs;
  inputs["mm_token_type_ids"] = Tensor::Zeros({DType::kI32, {1, 1}});
  const auto tower = [](const TensorMap&) -> absl::StatusOr<Tensor> {
    return absl::ResourceExhaustedError("too many commands");
  };
  EXPECT_ERROR(processor->Features(inputs, tower),
               "an image scaled to 56,84 pixels: too large for the device (scale it down, or lower "
               "the processor's `max_pixels`): too many commands");
}

}  // namespace
}  // namespace npukit::qwen_vl
