#include "tools/analysis/traffic/design.h"

#include <random>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"
#include "tools/analysis/estimate.h"
#include "tools/analysis/traffic/metrics.h"
#include "tools/analysis/traffic/search.h"

namespace npukit::traffic {

namespace {

constexpr std::string_view kDense =
    R"({"model_type": "llama", "num_hidden_layers": 3, "num_key_value_heads": 8,
    "intermediate_size": 14336, "max_position_embeddings": 8192})";
constexpr std::string_view kSparse =
    R"({"model_type": "qwen3_moe", "num_hidden_layers": 3, "vocab_size": 32000,
    "max_position_embeddings": 8192})";

ServerDesign DesignOf(std::string_view config) {
  const std::string folder = MakeScratchDirectory();
  EXPECT_OK(WriteFile(JoinPath(folder, "config.json"), config));
  return {.source = ModelSource::Open(folder, {.weights = false}).value(),
          .device = SimulatorPlugin("tpu-v6e")};
}

Trace Varied(double rate, int64_t count) {
  Trace trace = DrawTrace(rate, count, {}, 1).value();
  std::mt19937 random(2);
  for (Arrival& arrival : trace) {
    arrival.prompt_tokens = 20 + random() % (random() % 4 == 0 ? 6000 : 1000);
    arrival.new_tokens = 2 + random() % 200;
  }
  return trace;
}

TEST(DesignTest, AnIdleServerTakesTheTimesOfAnEstimate) {
  const ServerDesign design = DesignOf(kDense);
  const Workload workload{.prompt_tokens = 700, .new_tokens = 40};
  ASSERT_OK_AND_ASSIGN(const Package package,
                       design.source.Compile({}, workload.sizing(), design.device));
  ASSERT_OK_AND_ASSIGN(const Estimate estimate,
                       EstimateGeneration(package, workload, design.device));
  const Trace trace = {{0, 700, 40}, {100, 700, 40}};
  ASSERT_OK_AND_ASSIGN(const SimulatedServer server, SimulatedServer::Load(design, trace));
  ASSERT_OK_AND_ASSIGN(const Result result, Simulate(trace, server.Limited(), {}));
  for (const Reply& reply : result.replies) {
    EXPECT_NEAR(reply.first_token, estimate.usage.prefill.counter("seconds"), 1e-9);
    EXPECT_NEAR(reply.last_token - reply.first_token, estimate.usage.decode.counter("seconds"),
                1e-9);
  }
}

TEST(DesignTest, InterpolatedStepsAreWithinTwoPercentOfSimulatedOnes) {
  for (const auto& [config, rate] : {std::pair{kDense, 20.0}, {kDense, 120.0}, {kSparse, 40.0}}) {
    ServerDesign design = DesignOf(config);
    design.options = {.batch_size = 64, .prefill_chunk_sizes = {128, 512}};
    const Trace trace = Varied(rate, 80);
    ASSERT_OK_AND_ASSIGN(const SimulatedServer quick, SimulatedServer::Load(design, trace));
    design.exact = true;
    ASSERT_OK_AND_ASSIGN(const SimulatedServer exact, SimulatedServer::Load(design, trace));
    double total = 0;
    double error = 0;
    Server both = exact.Limited();
    both.cost = [&, simulate = both.cost,
                 interpolate = quick.Limited().cost](const serving::Step& step) {
      const Cost cost = simulate(step).value();
      total += cost.seconds;
      error += std::abs(interpolate(step).value().seconds - cost.seconds);
      return cost;
    };
    ASSERT_OK(Simulate(trace, both, {}));
    EXPECT_LT(error / total, 0.02) << config << " at " << rate;
  }
}

TEST(DesignTest, TheDesignThatIsFoundPassesAndOneReplicaFewerFails) {
  const Trace trace = Varied(400, 600);
  SearchOptions options{.base = DesignOf(kDense),
                        .limits = {.first_token = 0.1, .per_token = 0.005},
                        .formats = {Quantization::kNone}};
  options.base.options.decoder.tensor_parallel_size = 1;
  ASSERT_OK_AND_ASSIGN(const std::vector<Finding> findings, Search(trace, options));
  ASSERT_GT(findings[0].replicas, 1);
  options.base.options = findings[0].options;
  ASSERT_OK_AND_ASSIGN(const SimulatedServer server, SimulatedServer::Load(options.base, trace));
  for (const int64_t fewer : {0, 1}) {
    ASSERT_OK_AND_ASSIGN(const Result result, Simulate(trace, server.Limited(),
                                                       {.replicas = findings[0].replicas - fewer}));
    const Json metrics = Metrics(trace, result, {});
    EXPECT_EQ(metrics["p99_ttft_ms"].as_double() <= 100 && metrics["p99_tpot_ms"].as_double() <= 5,
              fewer == 0);
  }
}

}  // namespace

}  // namespace npukit::traffic
