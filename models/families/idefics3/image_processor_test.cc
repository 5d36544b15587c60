#include "models/families/idefics3/image_processor.h"

#include <utility>
#include <vector>

#include "models/image/testing.h"
#include "sdk/base/testing.h"

namespace npukit::idefics3 {
namespace {

absl::StatusOr<Idefics3ImageProcessor> Load(const char* config) {
  return Idefics3ImageProcessor::Load(FolderWith("preprocessor_config.json", config));
}

TEST(ImageProcessorTest, GivesTheFloatsOfTransformers) {
  ExpectPixelsOfTransformers<Idefics3ImageProcessor>(Cases("idefics3"));
}

TEST(ImageProcessorTest, NamesABadSetting) {
  using Case = std::pair<const char*, const char*>;
  for (const auto& [config, message] : std::vector<Case>{
           {R"({"image_processor_type": "CLIPImageProcessor"})", "`image_processor_type`"},
           {R"({"size": {"shortest_edge": 8}})", "`size.longest_edge` is missing"},
           {R"({"size": 8})", "`size` is 8"},
           {R"({"max_image_size": {"longest_edge": 9000}})", "the limit is 8192"},
       }) {
    EXPECT_ERROR(Load(config), message);
  }
  EXPECT_ERROR(Load(R"({"do_resize": false})")->Process(Noise({1, 9000})), "the limit is 8192");
}

}  // namespace
}  // namespace npukit::idefics3
