#include "models/families/llava_next/processor.h"

#include <utility>
#include <vector>

#include "models/families/llava_next/anyres.h"
#include "models/image/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

TEST(ProcessorTest, LlavaNextGivesTheFloatsOfTransformers) {
  ExpectPixelsOfTransformers<LlavaNextImageProcessor>(Cases("llava_next"));
}

TEST(ProcessorTest, NamesABadSetting) {
  using Case = std::pair<const char*, const char*>;
  for (const auto& [config, message] : std::vector<Case>{
           {R"({"size": 300, "crop_size": 336})", "equal to `crop_size`, 336"},
           {R"({"image_grid_pinpoints": [[224, 300]]})", "multiples of the tile size, 224"},
           {R"({"image_grid_pinpoints": [224, 224]})", "`image_grid_pinpoints`"},
           {R"({"image_grid_pinpoints": []})", "`image_grid_pinpoints`"},
       }) {
    EXPECT_ERROR(LlavaNextImageProcessor::Load(FolderWith("preprocessor_config.json", config)),
                 message);
  }
}

TEST(AnyresTest, PacksFeaturesAsTheModelDoes) {
  const Json cases = Cases("anyres");
  ASSERT_GE(cases.size(), 2);
  for (const Json& each : cases.items()) {
    const Settings config(each, "golden");
    const AnyresGrids grids = ReadAnyresGrids(config, config.Size("tile_size"));
    const Tensor sweep = Golden(config.String("sweep"));
    ASSERT_GE(sweep.dim(0), 200);
    for (int64_t i = 0; i < sweep.dim(0); ++i) {
      const std::span<const int64_t> row = sweep.values<int64_t>().subspan(i * 5, 5);
      ASSERT_OK_AND_ASSIGN(const AnyresLayout layout,
                           LayOutAnyres(grids, config.Size("patch_size"), {row[0], row[1]}));
      EXPECT_EQ(Shape({row[0], row[1], layout.tiles, std::ssize(layout.order), Crc(layout.order)}),
                Shape(row.begin(), row.end()));
    }
    EXPECT_ERROR(LayOutAnyres(grids, 1, {0, 5}), "at least 1");
  }
}

}  // namespace
}  // namespace npukit
