// No time or rate that is reported beats the chip's peaks, on drawn chips and workloads.
#include <random>
#include <string>

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"
#include "tools/analysis/estimate.h"

namespace npukit {
namespace {

void ExpectWithinPeaks(const Usage& usage) {
  EXPECT_GT(usage.counter("matrix_flops"), 0);
  EXPECT_LE(usage.counter("matrix_flops"), usage.counter("peak_matrix_flops"));
  EXPECT_LE(usage.counter("dram_bytes"), usage.counter("peak_dram_bytes"));
}

// The chips are so slow in one respect that it alone sets the time.
Plugin DrawChip(std::mt19937_64& random) {
  const auto pick = [&](std::vector<std::string> values) {
    return values[random() % values.size()];
  };
  Plugin device = SimulatorPlugin(pick({"atom", "tpu-v6e", "tpu-v3", "wormhole", "inferentia2"}));
  device.options.settings["spec.dram.gigabytes_per_second"] = pick({"0.01", "1000"});
  device.options.settings["spec.clock_mhz"] = pick({"1", "1000"});
  device.options.settings["spec.fabric.topology"] = pick({"ONE_WAY_RING", "TORUS_2D", "SWITCH"});
  return device;
}

TEST(PeaksTest, NoGenerationBeatsTheChip) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 96; ++trial) {
    const std::string type =
        std::array{"llama", "mixtral", "deepseek_v3", "qwen3_next", "gemma2", "gpt2"}[trial % 6];
    const Json config = *Json::Parse(
        (*FindArchitecture({Json::Object({{"model_type", type}}), ""}))->example_config);
    const Workload workload{.prompt_tokens = 1 + static_cast<int64_t>(random() % 30),
                            .new_tokens = 3};
    CompileOptions options{.batch_size = 1 + static_cast<int64_t>(random() % 5)};
    const int64_t chips = options.decoder.tensor_parallel_size = 1 + random() % 4;
    if (type == "mixtral" && random() % 2 == 0) options.decoder.expert_parallel_size = chips;
    if (type == "llama") options.decoder.pipeline_parallel_size = 1 + random() % 2;
    const Plugin device = DrawChip(random);
    SCOPED_TRACE(absl::StrCat("trial ", trial, ": ", type, " on ", chips, " chips"));
    ASSERT_OK_AND_ASSIGN(const Package package,
                         CompileModel(Checkpoint::Shapes(config), options, workload.sizing()));
    ASSERT_OK_AND_ASSIGN(const Estimate estimate, EstimateGeneration(package, workload, device));
    const GenerationUsage& usage = estimate.usage;
    ExpectWithinPeaks(usage.prefill);
    ExpectWithinPeaks(usage.decode);
    // Whatever the counters say, a step cannot end before its weights have left DRAM.
    EXPECT_GE(usage.decode.counter("peak_dram_bytes") / usage.decode_steps,
              estimate.memory->ToJson()["weight_bytes_per_token"].as_double());
  }
}

TEST(PeaksTest, NoProductBeatsTheChip) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const auto size = [&]() -> int64_t { return 1 + random() % (int64_t{2} << random() % 11); };
    const int64_t m = size();
    const int64_t k = size();
    const int64_t n = size();
    SCOPED_TRACE(absl::StrCat("trial ", trial, ": ", m, " x ", k, " x ", n));
    ASSERT_OK_AND_ASSIGN(const Estimate estimate,
                         EstimateGraph(*GemmGraph(m, k, n), DrawChip(random)));
    const Usage& usage = estimate.usage.prefill;
    ExpectWithinPeaks(usage);
    EXPECT_GE(usage.counter("peak_matrix_flops"), 2.0 * m * k * n);
    EXPECT_GE(usage.counter("peak_dram_bytes"), 2.0 * (m * k + k * n + m * n));
  }
}

TEST(PeaksTest, NoCollectiveBeatsTheLinks) {
  Plugin device = SimulatorPlugin();
  device.options.settings["spec.fabric.topology"] = "SWITCH";
  device.options.settings["spec.link.gigabytes_per_second"] = "1";
  device.options.chip_ids = {0, 1, 2, 3};
  for (const auto& [work, sent] :
       {std::pair("all_reduce,4000000", 2 * 3e6), {"all_gather,4000000", 3 * 4e6}}) {
    ASSERT_OK_AND_ASSIGN(const Graph graph, CollectiveGraph(work, 4));
    ASSERT_OK_AND_ASSIGN(const Estimate estimate, EstimateGraph(graph, device));
    const double ratio = estimate.usage.prefill.counter("seconds") / (sent / 1e9);
    EXPECT_GE(ratio, 1) << work;
    EXPECT_LT(ratio, 1.05) << work;
  }
}

}  // namespace
}  // namespace npukit
