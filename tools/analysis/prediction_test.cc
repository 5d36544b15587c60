#include "tools/analysis/prediction.h"

#include <string>
#include <string_view>

#include "models/checkpoint/checkpoint.h"
#include "models/compile/compile.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"
#include "tools/analysis/measured_workloads.h"

namespace npukit {
namespace {

absl::StatusOr<PredictedTime> Attention(const AttentionShape& shape, const Plugin& device) {
  TensorMap indices;
  const Graph graph = AttentionGraph(shape, indices).value();
  return PredictGraph(graph, device, indices);
}

ModelWork Step(std::string_view model, int64_t tokens, bool decode) {
  return {MeasuredModelConfig(model),
          {.prefill_chunk_size = tokens},
          {.prompt_tokens = tokens, .new_tokens = 2},
          decode};
}

// These are the simulator's own cycles, and no measurements. A change to one means that the figures
// of docs/timing.md are stale: run the fit, and bring both up to date.
TEST(PredictionTest, CyclesAreThoseThatWereValidated) {
  const Plugin v6e = SimulatorPlugin("tpu-v6e");
  const auto graph = [](std::string_view name, std::string_view chip) {
    return PredictGraph(MeasuredGraph(name).value(), SimulatorPlugin(chip));
  };
  const struct {
    std::string_view name;
    absl::StatusOr<PredictedTime> prediction;
    int64_t cycles;
  } pins[] = {
      {"tiny product", graph("gemm_3x20x50", "tpu-v6e"), 1902},
      {"staged product", graph("gemm_300x2000x3000", "tpu-v6e"), 28028},
      {"streamed product", graph("gemm_2000x6000x20000", "tpu-v6e"), 1081106},
      {"norm", graph("layernorm_700x5000", "tpu-v6e"), 32332},
      {"feed-forward",
       PredictGraph(*FeedForwardGraph(FeedForwardShape::kGated, 600, 1536, 4096), v6e), 100182},
      {"scores on chip", Attention({2, 16, 16, 200, 200, 64}, v6e), 10126},
      {"spilled scores", Attention({20, 16, 16, 400, 400, 64}, v6e), 708166},
      {"paged attention", Attention({2, 16, 4, 150, 3000, 128, true}, v6e), 118201},
      {"prefill layer", PredictLayer(Step("llama3_8b", 700, false), v6e), 854766},
      {"layer with extra norms", PredictLayer(Step("gemma2_2b", 700, true), v6e), 257868},
      {"expert layer", PredictLayer(Step("mixtral_8x7b", 700, false), v6e), 4982522},
      {"narrow convolution", graph("conv_8x40x40x48x64x3x1x1", "tpu-v3"), 100171},
      {"v3 block", graph("bert_base", "tpu-v3"), 315536},
      {"v4 product", graph("gemm_1000x2000x3000", "tpu-v4"), 62865},
      {"multicast product", graph("gemm_2048x4096x6144", "wormhole"), 1158356},
      {"Inferentia2 block", graph("bert_base", "inferentia2"), 1383968},
      {"ATOM layer", PredictLayer(Step("qwen3_4b", 700, true), SimulatorPlugin("atom")), 938787},
  };
  for (const auto& [name, prediction, cycles] : pins) {
    ASSERT_OK(prediction);
    EXPECT_EQ(static_cast<int64_t>(prediction->cycles), cycles) << name;
  }
}

TEST(PredictionTest, TwoLayersAndOneStepStandForAWholeGeneration) {
  ModelWork work{
      MeasuredModelConfig("qwen3_4b"), {}, {.prompt_tokens = 20, .new_tokens = 200}, true};
  work.config.Set("num_hidden_layers", 6);
  work.config.Set("vocab_size", 1000);
  ASSERT_OK_AND_ASSIGN(const PredictedTime quick, PredictDecoder(work, SimulatorPlugin()));
  ASSERT_OK_AND_ASSIGN(const Package package,
                       CompileModel(Checkpoint::Shapes(work.config), {}, work.workload.sizing()));
  ASSERT_OK_AND_ASSIGN(const Estimate whole,
                       EstimateGeneration(package, work.workload, SimulatorPlugin()));
  EXPECT_NEAR(quick.cycles * whole.usage.decode_steps / whole.usage.decode.counter("cycles"), 1,
              0.01);
}

}  // namespace
}  // namespace npukit
