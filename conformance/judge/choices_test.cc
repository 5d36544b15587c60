#include "conformance/judge/choices.h"

#include <vector>

#include "conformance/judge/row_judge.h"
#include "conformance/reference/testing.h"
#include "sdk/base/status.h"
#include "sdk/base/testing.h"
#include "sdk/ir/text.h"

namespace npukit::conformance {
namespace {

// A router among four experts, of which the first two are tied once their scores are in bf16.
absl::StatusOr<TensorMap> Route(const Plugin& plugin) {
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, ParseGraph(R"(graph "g" op_set=2 {
    %x = input() "x" : f32[1,4]
    %table = weight() "table" : f32[4,16]
    %scores = affine(%x) {scale=1.5} : bf16[1,4]
    %best = top_k(%scores) {k=1} "router" : bf16[1,1]
    %chosen = result(%best) {index=1} : i32[1,1]
    %y = gather(%table, %chosen) : f32[1,1,16]
    output "y" = %y
  })"));
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  std::vector<float> table(64);
  for (int i = 0; i < 64; ++i) table[i] = 1 + i;
  return RunGraph(device, graph,
                  {{"x", Tensor::FromFloats({1, 4}, std::vector<float>{1.001, 1.002, 0.9, -1})},
                   {"table", Tensor::FromFloats({4, 16}, table)}});
}

// The judgement of a device that says it chose `said`, and gives the row of `used`.
Judgement JudgeChoice(int32_t said, int32_t used) {
  std::vector<Ranking> rankings;
  const auto choice = [](int32_t expert) { return Tensor::FromInts({1}, std::vector{expert}); };
  TensorMap outputs = FollowChoices(choice(used), Reference(), Route, rankings).value();
  outputs[kChoices] = choice(said);
  return JudgeRows(Reference(), Route, DType::kBF16, outputs).value();
}

TEST(ChoicesTest, RecordsWhatTheDeviceChose) {
  Plugin rounding = Reference();
  rounding.options.settings["round"] = "1";
  EXPECT_EQ(RecordChoices(Reference(), Route)->at(kChoices).values<int32_t>()[0], 1);
  EXPECT_EQ(RecordChoices(rounding, Route)->at(kChoices).values<int32_t>()[0], 0);
}

TEST(ChoicesTest, EitherSideOfANearTiePasses) {
  EXPECT_EQ(JudgeChoice(0, 0).failure, "");
  EXPECT_EQ(JudgeChoice(1, 1).failure, "");
}

TEST(ChoicesTest, AWrongRouterFails) {
  EXPECT_THAT(JudgeChoice(2, 2).failure, testing::HasSubstr("\"router\" a choice trails the best"));
  EXPECT_FALSE(JudgeChoice(7, 7).passed());
}

TEST(ChoicesTest, TheResultMustFollowFromTheChoice) {
  EXPECT_THAT(JudgeChoice(0, 1).failure, testing::HasSubstr("row 0 of y"));
}

}  // namespace
}  // namespace npukit::conformance
