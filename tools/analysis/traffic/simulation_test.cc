#include "tools/analysis/traffic/simulation.h"

#include "sdk/base/testing.h"
#include "tools/analysis/traffic/metrics.h"

namespace npukit::traffic {

namespace {

// A step takes a second, and a millisecond for each token of a prompt.
Server Toy(int64_t slots = 4, int64_t blocks = 1024) {
  return {.schedule = {.geometry = {.slots = slots,
                                    .max_seq_len = 4096,
                                    .block_size = 16,
                                    .num_blocks = blocks},
                       .token_budget = 2048},
          .cost =
              [](const serving::Step& step) {
                Cost cost{1, 2};
                for (const serving::Work& work : step.prefills) cost.seconds += work.tokens / 1e3;
                return cost;
              },
          .transfer_seconds = [](int64_t tokens) { return tokens / 100.0; },
          .idle_watts = 10};
}

TEST(SimulationTest, ALateRequestJoinsTheNextStep) {
  const Trace trace = {{0, 100, 3}, {0.5, 200, 2}, {1, 5000, 1}};
  ASSERT_OK_AND_ASSIGN(const Result result, Simulate(trace, Toy(), {}));
  // The steps end at 1.1, 2.3 and 3.3.
  const Json metrics = Metrics(trace, result, {.first_token = 1.5});
  EXPECT_EQ(metrics["completed"], 2);
  EXPECT_EQ(metrics["failed"], 1);
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, double>>{
           {"duration", 3.3},
           {"mean_ttft_ms", 1450},
           {"p90_ttft_ms", 1730},
           {"mean_tpot_ms", 1050},
           {"median_itl_ms", 1000},
           {"p99_itl_ms", 1196},
           {"mean_e2el_ms", 3050},
           {"output_throughput", 5 / 3.3},
           {"request_goodput", 1 / 3.3},
           {"joules_per_output_token", (3 * 2 + 33) / 5.0}})
    EXPECT_NEAR(metrics[name].as_double(), value, 1e-6) << name;
}

TEST(SimulationTest, EqualHashIdsAreFoundByThePrefixRouter) {
  const Trace trace = {{0, 1100, 9, {1, 2, 3}}, {5, 1100, 1, {1, 2, 4}}, {20, 1100, 1, {5, 2, 3}}};
  ASSERT_OK_AND_ASSIGN(const Result near,
                       Simulate(trace, Toy(), {.replicas = 2, .router = Router::kPrefix}));
  EXPECT_EQ(near.replies[1].cached_tokens, 1024);
  EXPECT_EQ(near.replies[2].cached_tokens, 0);
  ASSERT_OK_AND_ASSIGN(const Result idle, Simulate(trace, Toy(), {.replicas = 2}));
  EXPECT_EQ(idle.replies[1].replica, 1);
  EXPECT_EQ(idle.replies[1].cached_tokens, 0);
}

TEST(SimulationTest, TheCacheTravelsBetweenPools) {
  ASSERT_OK_AND_ASSIGN(const Result result,
                       Simulate({{0, 500, 2}, {0, 500, 2}}, Toy(), {.prefill_replicas = 1}));
  // Both are prefilled by 2, and the link then takes 5 for each.
  EXPECT_NEAR(result.replies[1].first_token, 2, 1e-9);
  EXPECT_NEAR(result.replies[0].last_token, 8, 1e-9);
  EXPECT_NEAR(result.replies[1].last_token, 13, 1e-9);
}

TEST(SimulationTest, AFullCachePreemptsAndAllStillEnd) {
  for (const int64_t prefill_replicas : {0, 1}) {
    ASSERT_OK_AND_ASSIGN(const Result result, Simulate(Trace(8, {0, 20, 100}), Toy(4, 12),
                                                       {.prefill_replicas = prefill_replicas}));
    EXPECT_GT(result.replies[3].preemptions, 0);
    EXPECT_EQ(result.peak_cache_use, 1);
  }
}

TEST(SimulationTest, AcceptedProposalsSaveSteps) {
  Server server = Toy();
  server.speculative_tokens = 2;
  ASSERT_OK_AND_ASSIGN(const Result result,
                       Simulate({{0, 1, 3501}}, server, {.acceptance_rate = 0.5}));
  // A step gives 1 + 1/2 + 1/4 tokens.
  EXPECT_NEAR(result.steps, 2001, 65);
}

}  // namespace

}  // namespace npukit::traffic
