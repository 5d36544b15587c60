#include "tools/analysis/validation.h"

#include <string>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"
#include "tools/analysis/estimate.h"

namespace npukit {
namespace {

using testing::HasSubstr;

TEST(ValidationTest, ComparesRowsAndHoldsWholeModelsOut) {
  const std::string folder = MakeScratchDirectory();
  EXPECT_ERROR(Validate(folder), "has no measurements");
  const double cycles = EstimateGraph(*GemmGraph(64, 64, 64), SimulatorPlugin("tpu-v3"))
                            ->usage.prefill.counter("cycles");
  ASSERT_OK(WriteFile(
      JoinPath(folder, "tpu_v3_cycles.csv"),
      absl::StrCat("workload,cycles\r\ngemm_64x64x64,", cycles,
                   "\r\nconv_3,9\r\nllama2_7b,9\r\n\"gemm_64x64x64\",", 2 * cycles, "\r\n")));
  // Two folds of 2 * 8 + 4 + 5 - 2 cycles, which SCALE-Sim counts from 0.
  ASSERT_OK(WriteFile(JoinPath(folder, "scalesim_gemm.csv"),
                      "dataflow,array_rows,array_cols,M,K,N,compute_cycles\nws,8,4,5,9,3,45\n"));
  ASSERT_OK_AND_ASSIGN(const Validation validation, Validate(folder));
  EXPECT_THAT(validation.SummaryTable(), HasSubstr("| TPU v3 | 25.0% (2) | 25.0% (2) |  | -50.0%"));
  EXPECT_THAT(validation.skipped, testing::ElementsAre("conv_3", "llama2_7b"));
  EXPECT_EQ(validation.rows.back().predicted, 46);
  EXPECT_THAT(validation.SummaryTable(), testing::ContainsRegex("want of a file: .*atom_llm.csv"));

  ASSERT_OK(WriteFile(JoinPath(folder, "tpu_v3_cycles.csv"),
                      "workload,cycles\nbert_base,9\nsoftmax_8x8,9\n"));
  EXPECT_TRUE(Validate(folder)->rows[0].held_out);
  EXPECT_THAT(Validate(folder, {.skip_held_out = true})->rows,
              testing::ElementsAre(testing::Field(&Comparison::name, "softmax_8x8")));

  ASSERT_OK(
      WriteFile(JoinPath(folder, "tpu_v6e_gemm.csv"), "M,K,N,latency_ns\n1,2,3,4\n1,two,3,4\n"));
  EXPECT_ERROR(Validate(folder), "tpu_v6e_gemm.csv, line 3: `K` is \"two\"");
}

TEST(ValidationTest, ComparesGenerationOnAtomAndNamesTheFilesThatAreAbsent) {
  const std::string folder = MakeScratchDirectory();
  const auto validate = [&](std::string_view rows) {
    EXPECT_OK(WriteFile(
        JoinPath(folder, "atom_llm.csv"),
        absl::StrCat("model,mode,chips,batch,prompt,generated,chunk,measured_us\n", rows)));
    return Validate(folder, {.device = {.settings = {{"spec.dram.efficiency", "0.845"}}}});
  };
  ASSERT_OK_AND_ASSIGN(const Validation validation,
                       validate("qwen3_4b,decode,1,1,2,3,2,40000\nresnet18,prefill,1,1,2,1,2,5\n"));
  EXPECT_THAT(validation.absent, testing::AllOf(testing::Contains("tpu_v6e_gemm.csv"),
                                                testing::Not(testing::Contains("atom_llm.csv"))));
  EXPECT_THAT(validation.skipped, testing::ElementsAre("resnet18 prefill, tokens 2"));
  ASSERT_EQ(validation.rows.size(), 1);
  EXPECT_EQ(validation.rows[0].measured, 40);
  // A step reads 4.02e9 bf16 weights at 84.5% of 256 GB/s, which takes 37.2 ms, and little else.
  EXPECT_NEAR(validation.rows[0].roofline, 2 * 4.02 / 256 * 1e3, 0.1);
  EXPECT_GT(validation.rows[0].predicted, 37.1);
  EXPECT_LT(validation.rows[0].predicted, 1.1 * 37.2);
  EXPECT_ERROR(validate("qwen3_4b,decode,1,1,2,1,2,5\n"), "line 2: `generated` is 1");
}

TEST(ValidationTest, AddsEachSourcesOffsetAndLeavesOutRowsThatBeatDram) {
  const std::string folder = MakeScratchDirectory();
  // The second row reads 32 MiB in 10 us.
  for (const char* file : {"v6e_gemm_more.csv", "v6e_ragged.csv", "v7_gemm.csv"})
    ASSERT_OK(WriteFile(JoinPath(folder, file), "M,K,N,measured_us\n2,2,2,1\n2,4096,4096,10\n"));
  ASSERT_OK_AND_ASSIGN(const Validation validation, Validate(folder));
  ASSERT_EQ(validation.rows.size(), 3);
  EXPECT_GT(validation.offsets_us.at("PyTorchSim on the v6e"), 0);
  EXPECT_NEAR(validation.rows[0].predicted - validation.rows[2].predicted,
              validation.offsets_us.at("PyTorchSim on the v6e"), 1e-9);
  EXPECT_THAT(validation.left_out,
              testing::ElementsAre(testing::Field(&Comparison::name, "2x4096x4096")));
  EXPECT_THAT(validation.unknown, testing::ElementsAre("v7_gemm.csv"));
}

TEST(ValidationTest, TheRooflineGetsTheLaunchAndTheRateThatSuitItsRows) {
  Validation validation;
  for (const double roofline : {1, 8, 40})
    validation.rows.push_back({.measured = 3 + roofline / 0.8, .roofline = roofline});
  const auto error = [&] {
    return validation.ToJson()["suites"].at(0)["roofline_error"].as_double();
  };
  EXPECT_NEAR(error(), 0, 1e-9);
  validation.rows.push_back({.measured = 2 * 13, .roofline = 8});
  EXPECT_NEAR(error(), 0.5 / 4, 1e-9);
}

}  // namespace
}  // namespace npukit
