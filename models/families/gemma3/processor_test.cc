#include "models/families/gemma3/processor.h"

#include <utility>
#include <vector>

#include "models/image/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

TEST(ProcessorTest, Gemma3GivesTheFloatsOfTransformers) {
  ExpectPixelsOfTransformers<Gemma3ImageProcessor>(Cases("gemma3"));
}

TEST(ProcessorTest, NamesABadSetting) {
  using Case = std::pair<const char*, const char*>;
  for (const auto& [config, message] : std::vector<Case>{
           {R"({"do_pan_and_scan": true})", "`do_pan_and_scan` is true"},
           {R"({"do_resize": false})", "`do_resize`"},
           {R"({"size": {"height": 8, "width": 9}})", "square"},
           {R"({"size": {"shortest_edge": 8}})", "`size.shortest_edge`"},
           {R"({"size": 100000})", "from 1 to 8192"},
           {R"({"size": []})", "square"},
           {R"({"resample": 6})", "`resample` is 6"},
           {R"({"image_mean": [0, 1]})", "`image_mean`"},
           {R"({"image_std": [1, 0, 1]})", "must not be zero"},
       }) {
    EXPECT_ERROR(Gemma3ImageProcessor::Load(FolderWith("preprocessor_config.json", config)),
                 message);
  }
  EXPECT_ERROR(Gemma3ImageProcessor::Load(FolderWith("processor_config.json", "{}")),
               "no preprocessor_config.json");
}

}  // namespace
}  // namespace npukit
