#include "models/families/gemma3/processor.h"

#include <string>
#include <utility>
#include <vector>

#include "models/image/testing.h"
#include "sdk/base/status.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

TEST(ProcessorTest, Gemma3GivesTheFloatsOfTransformers) {
  ExpectPixelsOfTransformers<Gemma3ImageProcessor>(Cases("gemma3"));
}

// The whole picture and then its crops, as transformers' image processor gives them.
struct WithCrops {
  static absl::StatusOr<WithCrops> Load(const std::string& folder) {
    NPUKIT_ASSIGN_OR_RETURN(const auto processor, Gemma3ImageProcessor::Load(folder));
    EXPECT_TRUE(processor.pans_and_scans());
    return WithCrops{processor};
  }

  absl::StatusOr<Tensor> Process(const Image& image) const {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Image> crops, processor.PanAndScan(image));
    std::vector<Tensor> pixels = {processor.Process(image).value()};
    for (const Image& crop : crops) pixels.push_back(processor.Process(crop).value());
    return Stack(pixels);
  }

  Gemma3ImageProcessor processor;
};

TEST(ProcessorTest, PanAndScanGivesTheCropsOfTransformers) {
  ExpectPixelsOfTransformers<WithCrops>(Cases("pan_and_scan"));
}

TEST(ProcessorTest, NamesABadSetting) {
  using Case = std::pair<const char*, const char*>;
  for (const auto& [config, message] : std::vector<Case>{
           {R"({"pan_and_scan_max_num_crops": 65})", "the limit is 64"},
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
