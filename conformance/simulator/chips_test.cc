// The models of real chips in chips.bzl, on a sample of the suite. BUILD passes them as JSON.
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "conformance/certification/certify.h"
#include "conformance/certification/reports.h"
#include "conformance/reference/testing.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"

namespace npukit::conformance {
namespace {

constexpr char kSample[] = "op/linear,op/unary,op/attention/grouped,model/decoder/llama";

Json Chips() {
  const char* text = std::getenv("NPUKIT_CHIPS");
  CHECK(text != nullptr);
  const absl::StatusOr<Json> chips = Json::Parse(text);
  CHECK_OK(chips);
  return *chips;
}

class ChipsTest : public testing::TestWithParam<std::string> {
 protected:
  enum class Declaration : uint8_t { kMade, kWithheld };

  static absl::StatusOr<Results> RunSample(Declaration declaration) {
    const Json chip = Chips()[GetParam()];
    const bool declares = declaration == Declaration::kMade;
    std::vector<std::string> words;
    for (const Json& line : chip["numerics"].items()) words.push_back(line.as_string());
    const DeviceOptions device{.settings = {{"spec.numerics", absl::StrJoin(words, " ")},
                                            {"declare", declares ? "1" : "0"}}};
    return Certify(DeviceUnderTest::FromLibrary("simulator/libnpukit_sim.so", device), Reference(),
                   MakeScratchDirectory(),
                   {.suite = 2,
                    .precisions = {chip["precision"].as_string()},
                    .filter = kSample,
                    .stop_at_failure = !declares});
  }
};

TEST_P(ChipsTest, PassesWithItsDeclaration) {
  ASSERT_OK_AND_ASSIGN(const Results results, RunSample(Declaration::kMade));
  EXPECT_GT(results.Count(Outcome::kPass), 0);
  for (const CaseResult& result : results.cases)
    EXPECT_NE(result.outcome, Outcome::kFail) << result.name << ": " << DescribeFailure(result);
}

TEST_P(ChipsTest, FailsWithoutIt) {
  ASSERT_OK_AND_ASSIGN(const Results results, RunSample(Declaration::kWithheld));
  EXPECT_EQ(results.Verdict(), "fail");
}

INSTANTIATE_TEST_SUITE_P(Each, ChipsTest, testing::ValuesIn(Chips().keys()),
                         [](const auto& chip) { return chip.param; });

}  // namespace
}  // namespace npukit::conformance
