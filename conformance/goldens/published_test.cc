// The simulator against transformers on checkpoints from the hub.
#include <iostream>

#include "conformance/goldens/golden.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

class PublishedTest : public testing::TestWithParam<Golden> {};

TEST_P(PublishedTest, Matches) {
  const Golden& golden = GetParam();
  if (golden.kind() == "prompt") {
    ASSERT_OK_AND_ASSIGN(const Json tokens, golden.Tokens(SimulatorPlugin()));
    EXPECT_EQ(tokens.Dump(), golden.fields["tokens"].Dump());
    return;
  }
  // In 16 bits, the bound is transformers' own error in that type.
  Json bounds = golden.fields["noise"];
  bounds.Set("fp32", kFp32Bound);
  for (const std::string& precision : bounds.keys()) {
    ASSERT_OK_AND_ASSIGN(
        const Tensor logits,
        golden.Forward(SimulatorPlugin(), Json::Object({{"precision", precision}})));
    const double error = WorstRowError(logits, golden.expected);
    std::cout << golden << ' ' << precision << ": error " << error << ", bound "
              << bounds[precision].as_double() << '\n';
    EXPECT_LT(error, bounds[precision].as_double());
  }
}

INSTANTIATE_TEST_SUITE_P(, PublishedTest, testing::ValuesIn(LoadGoldens({NPUKIT_GOLDENS})),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace npukit
