#include "simulator/isa/address.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::sim {
namespace {

TEST(AddressTest, RowsLieInBlocks) {
  const Access access{.row_stride = 10, .block_rows = 4, .block_stride = 1000};
  EXPECT_EQ(AddressMap().RowStart(access, {.offset = 7, .first_row = 2}, 1, 0), 37);
  EXPECT_EQ(AddressMap().RowStart(access, {.offset = 7, .first_row = 2}, 7, 0), 2017);
}

TEST(AddressTest, ATableIsARingAndRulesOutRowsPastTheLimit) {
  std::vector<int32_t> table = {99, 2, -1, 3};
  const AddressMap memory{.buffers = {{reinterpret_cast<std::byte*>(table.data())}}};
  const Access access{
      .row_stride = 1, .table = {Space::kBuffer}, .run = 4, .wrap = 3, .row_limit = 12};
  const auto start = [&](int64_t row) {
    return memory.RowStart(access, {.table_offset = 1}, row, 0);
  };
  EXPECT_EQ(start(1), 2 * 4 + 1);
  EXPECT_EQ(start(5), -1);
  EXPECT_EQ(start(8), -1);
  EXPECT_EQ(start(12 + 3), 2 * 4 + 3);
}

}  // namespace
}  // namespace npukit::sim
