#include "models/blocks/relative_bias.h"

#include <vector>

#include "sdk/base/testing.h"

namespace npukit {
namespace {

// With 8 buckets on a side, distances below 4 have their own. The bucket of a longer one is
// 4 + floor(4 * log(distance / 4) / log(64 / 4)), which steps at 8, 16 and 32.
TEST(RelativeBiasTest, BucketsGrowWithTheLogarithmOfTheDistance) {
  const auto buckets = [](int64_t rows, const RelativeBiasOptions& options) {
    std::vector<int32_t> found;
    for (const int64_t offset : {0, -3, -7, -9, -17, -33, -500, 3, 9})
      found.push_back(RelativeBucket(offset, {{"table", rows}, 64}, options));
    return found;
  };
  EXPECT_THAT(buckets(8, {}), testing::ElementsAre(0, 3, 4, 5, 6, 7, 7, 0, 0));
  EXPECT_THAT(buckets(16, {.bidirectional = true}),
              testing::ElementsAre(0, 3, 4, 5, 6, 7, 7, 8 + 3, 8 + 5));
}

}  // namespace
}  // namespace npukit
