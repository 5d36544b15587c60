#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"
#include "tools/analysis/sweep.h"
#include "tools/analysis/validation.h"

namespace npukit {
namespace {

using testing::HasSubstr;

Json ExampleConfig(const std::string& type) {
  return *Json::Parse(
      (*FindArchitecture({Json::Object({{"model_type", type}}), ""}))->example_config);
}

TEST(EstimateTest, GivesTheCyclesOfARunWithValuesInEveryFamily) {
  for (const std::string type : {"llama", "t5", "whisper", "llava_next", "gemma3"}) {
    SCOPED_TRACE(type);
    const Json config = ExampleConfig(type);
    const Workload workload{
        .prompt_tokens = 5, .new_tokens = 4, .images = config.contains("vision_config")};
    const CompileOptions options{.batch_size = 2};
    ASSERT_OK_AND_ASSIGN(const Package shapes,
                         CompileModel(Checkpoint::Shapes(config), options, workload.sizing()));
    ASSERT_OK_AND_ASSIGN(const Estimate estimate,
                         EstimateGeneration(shapes, workload, SimulatorPlugin()));

    Plugin checked = SimulatorPlugin();
    checked.options.settings["hazard_check"] = "1";
    ASSERT_OK_AND_ASSIGN(const Package package,
                         CompileModel(Checkpoint::Seeded(config, 1), options, workload.sizing()));
    ASSERT_OK_AND_ASSIGN(Model model, Model::Load(package, checked));
    ASSERT_OK_AND_ASSIGN(const TensorMap inputs,
                         ExampleInputs(package, {.batch_size = 2,
                                                 .tokens = 5,
                                                 .decoder_tokens = type == "whisper" ? 5 : 1,
                                                 .images = workload.images,
                                                 .seed = 7}));
    ASSERT_OK_AND_ASSIGN(std::vector<Request> requests,
                         model.MakeRequests(inputs, {.max_new_tokens = 4}));
    ASSERT_OK(model.Generate(std::move(requests)));
    const GenerationUsage usage = model.TakeUsage();
    EXPECT_GT(usage.decode.counter("cycles"), 0);
    EXPECT_EQ(estimate.usage.prefill.counter("cycles"), usage.prefill.counter("cycles"));
    EXPECT_EQ(estimate.usage.decode.counter("cycles"), usage.decode.counter("cycles"));
  }
}

TEST(EstimateTest, RefusesWorkPastTheLongestSequence) {
  ASSERT_OK_AND_ASSIGN(
      const Package package,
      CompileModel(Checkpoint::Shapes(ExampleConfig("llama")), {.max_seq_len = 16}, {}));
  ASSERT_OK_AND_ASSIGN(const Estimate longest,
                       EstimateGeneration(package, {10, 7}, SimulatorPlugin()));
  EXPECT_EQ(longest.usage.decode_steps, 6);
  EXPECT_ERROR(EstimateGeneration(package, {10, 8}, SimulatorPlugin()),
               "`max_seq_len`, which is 16");
  EXPECT_ERROR(EstimateGeneration(package, {int64_t{1} << 60, 1}, SimulatorPlugin()),
               "`max_seq_len`");
}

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

TEST(ValidationTest, ComparesRowsAndHoldsEverySecondOneOut) {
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
  EXPECT_THAT(validation.SummaryTable(),
              HasSubstr("| TPU v3 | 25.0% (2) | 0.0% (1) | 50.0% (1) | -50.0%"));
  EXPECT_THAT(validation.skipped, testing::ElementsAre("conv_3", "llama2_7b"));
  EXPECT_EQ(validation.rows.back().predicted, 46);

  ASSERT_OK(
      WriteFile(JoinPath(folder, "tpu_v6e_gemm.csv"), "M,K,N,latency_ns\n1,2,3,4\n1,two,3,4\n"));
  EXPECT_ERROR(Validate(folder), "tpu_v6e_gemm.csv, line 3: `K` is \"two\"");
}

}  // namespace
}  // namespace npukit
