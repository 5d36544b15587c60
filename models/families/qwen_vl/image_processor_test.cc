#include "models/families/qwen_vl/image_processor.h"

#include <utility>
#include <vector>

#include "models/image/testing.h"
#include "sdk/base/testing.h"

namespace npukit::qwen_vl {
namespace {

absl::StatusOr<Qwen2VlImageProcessor> Load(const char* config) {
  return Qwen2VlImageProcessor::Load(FolderWith("preprocessor_config.json", config));
}

TEST(ImageProcessorTest, GivesTheFloatsOfTransformers) {
  ExpectPixelsOfTransformers<Qwen2VlImageProcessor>(Cases("qwen_vl"));
}

// The default graphs are sized by this bound.
TEST(ImageProcessorTest, NoPictureHasMoreThanMaxTokens) {
  for (const char* config : {"{}", R"({"min_pixels": 200704, "max_pixels": 200704})",
                             R"({"min_pixels": 1, "max_pixels": 3136})"}) {
    ASSERT_OK_AND_ASSIGN(const Qwen2VlImageProcessor processor, Load(config));
    for (int64_t height = 1; height < 3000; height += 1 + height / 8) {
      for (int64_t width = 200 * height; width >= height; width -= 1 + width / 8) {
        const absl::StatusOr<ImageSize> grid = processor.Grid({height, width});
        if (height * width > kMaxImagePixels) continue;
        ASSERT_LE(grid.value().area(), processor.MaxTokens()) << height << " " << width;
      }
    }
  }
}

TEST(ImageProcessorTest, NamesABadSetting) {
  using Case = std::pair<const char*, const char*>;
  for (const auto& [config, message] : std::vector<Case>{
           {R"({"image_processor_type": "CLIPImageProcessor"})", "`image_processor_type`"},
           {R"({"do_resize": false})", "`do_resize`"},
           {R"({"size": {"height": 8, "width": 8}})", "`size.shortest_edge` is missing"},
           {R"({"max_pixels": 0})", "`max_pixels` is 0"},
           {R"({"merge_size": 65})", "the limit is 64"},
       }) {
    EXPECT_ERROR(Load(config), message);
  }
  EXPECT_ERROR(Load(R"({"max_pixels": 100000000})")->Grid({9000, 9000}), "`max_pixels`");
  EXPECT_ERROR(Load(R"({"min_pixels": 100000000, "patch_size": 64})")->Process(Noise({8, 8})),
               "the limit is 268435456 values");
}

}  // namespace
}  // namespace npukit::qwen_vl
