#include "tools/analysis/sweep.h"

#include <string>
#include <utility>
#include <vector>

#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

using testing::HasSubstr;

absl::StatusOr<SweepResult> SweepGemm(std::vector<std::string> axes,
                                      const std::string& y = "cores") {
  return Sweep({.base = {SimulatorPlugin()}, .axes = std::move(axes), .y = y, .threads = 3},
               [](const Design& design) {
                 return EstimateGraph(
                     *GemmGraph(1024, 1024, 1024, design.options.decoder.precision), design.device);
               });
}

TEST(SweepTest, MarksTheFrontAndKeepsDesignsThatAreTooSmall) {
  ASSERT_OK_AND_ASSIGN(const SweepResult result, SweepGemm({"cores=2,8", "precision=fp32,bf16",
                                                            "dram.bytes=1000000000,1000"}));
  ASSERT_EQ(result.rows.size(), 8);
  for (const Json& row : result.rows) {
    const bool fits = row["dram.bytes"].as_int() > 1000;
    EXPECT_EQ(row.contains("error"), !fits);
    EXPECT_EQ(row["pareto"].as_bool(), fits && row["precision"].as_string() == "bf16")
        << row.Dump();
  }
  EXPECT_EQ(result.rows[6]["cycles"].as_int(),
            EstimateGraph(*GemmGraph(1024, 1024, 1024), SimulatorPlugin())
                ->usage.prefill.counter("cycles"));
  EXPECT_THAT(result.ToCsv(), testing::StartsWith("cores,precision,dram.bytes,cycles,"));
  EXPECT_THAT(result.ToCsv(), HasSubstr("\n2,fp32,1000,,,,,,,,,,,false,\"out of device memory"));
  EXPECT_THAT(result.ToSvg(), HasSubstr("<title>8, bf16, 1000000000</title>"));
}

TEST(SweepTest, TextInTheTableIsNoFormula) {
  const SweepResult result{.axes = {"spec", "shift"},
                           .rows = {Json::Object({{"spec", "=1+1"}, {"shift", -2}}),
                                    Json::Object({{"spec", "@a;\"b\""}, {"shift", -0.5}})}};
  EXPECT_THAT(result.ToCsv(), HasSubstr("\n'=1+1,-2,"));
  EXPECT_THAT(result.ToCsv(), HasSubstr("\n\"'@a;\"\"b\"\"\",-0.5,"));
}

TEST(SweepTest, RefusesMistakesBeforeItRuns) {
  EXPECT_ERROR(SweepGemm({"cores"}), "must be like cores=4,8,16");
  EXPECT_ERROR(SweepGemm({"cores=4,0"}), "`cores` is 0");
  EXPECT_ERROR(SweepGemm({"cores=4", "cores=8"}), "twice");
  EXPECT_ERROR(SweepGemm({"cores=4", "dram.speed=1"}), "no field `dram.speed`");
  EXPECT_ERROR(SweepGemm({"cores=4", "colour=red"}), "colour");
  EXPECT_ERROR(SweepGemm({"cores=4"}, "price"), "no column of numbers \"price\"");
}

}  // namespace
}  // namespace npukit
