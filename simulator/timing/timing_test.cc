#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <set>
#include <span>
#include <string>

#include "sdk/base/testing.h"
#include "simulator/codegen/codegen.h"
#include "simulator/spec/presets.h"
#include "simulator/test_graphs.h"
#include "simulator/timing/event_loop.h"
#include "simulator/timing/hazards.h"
#include "simulator/timing/timer.h"

namespace npukit::sim {
namespace {

Spec Atom(const SpecOverrides& overrides = {}) { return LoadSpec("atom", overrides)->spec; }

AddressMap MapOf(const TestGraph& test) {
  AddressMap memory;
  for (const ValueId id : test.graph.Parameters()) {
    const auto tensor = test.parameters.find(test.graph.nodes[id].name);
    const std::byte* data =
        tensor == test.parameters.end() ? nullptr : tensor->second.bytes().data();
    memory.buffers.push_back({const_cast<std::byte*>(data)});
  }
  return memory;
}

absl::StatusOr<Timeline> Simulate(const Spec& spec, const Program& program,
                                  const AddressMap& memory) {
  Timeline timeline;
  NPUKIT_RETURN_IF_ERROR(IssueCommands(spec, program, memory, timeline));
  NPUKIT_RETURN_IF_ERROR(SimulateEvents(spec, program, timeline));
  return timeline;
}

Timeline Time(const Spec& spec, const TestGraph& test) {
  return Simulate(spec, GenerateProgram(spec, test.graph).value(), MapOf(test)).value();
}

absl::Status Check(const Spec& spec, const Program& program, const AddressMap& memory) {
  NPUKIT_ASSIGN_OR_RETURN(const Timeline timeline, Simulate(spec, program, memory));
  return CheckHazards(program, memory, timeline);
}

// SCALE-Sim counts from cycle 0, so its figure is one less than the cycles that pass. It leaves
// out the draining of an output-stationary array, which takes a cycle for each row.
TEST(TimingTest, OneIdealArrayFollowsScaleSim) {
  std::minstd_rand random;
  for (int trial = 0; trial < 60; ++trial) {
    const int64_t r = 16 << random() % 4;
    const int64_t c = 16 << random() % 4;
    const int64_t m = 1 + random() % 600;
    const int64_t k = 1 + random() % 600;
    const int64_t n = 1 + random() % 600;
    Spec spec{.clock_mhz = 1000,
              .cores = 1,
              .matrix = {.rows = r, .columns = c, .overlap = false},
              .vector = {.lanes = 1},
              .scratchpad = {.bytes = 1 << 24},
              .dma = {.bytes_per_cycle = 1e12},
              .interconnect = {.bytes_per_cycle = 1e12},
              .dram = {.gigabytes_per_second = 1e12}};
    EXPECT_NEAR(Time(spec, {GemmGraph(m, k, n)}).cycles(),
                CeilDiv(k, r) * CeilDiv(n, c) * (2 * r + c + m - 2), 0.01);
    spec.matrix.dataflow = Dataflow::kOutputStationary;
    EXPECT_NEAR(Time(spec, {GemmGraph(m, k, n)}).cycles(),
                CeilDiv(m, r) * CeilDiv(n, c) * (r + c + k - 2 + r), 0.01);
  }
}

TEST(TimingTest, ProductsNeverBeatTheRooflineAndLargeOnesComeNearIt) {
  std::minstd_rand random;
  for (const std::string& preset : PresetNames()) {
    const Spec spec = LoadSpec(preset)->spec;
    const auto ratio = [&](int64_t m, int64_t k, int64_t n) {
      const double roof = std::max(
          2.0 * m * k * n / spec.PeakFlopsPerCycle(),
          2.0 * (m * k + k * n + m * n) / spec.BytesPerCycle(spec.dram.gigabytes_per_second));
      return Time(spec, {GemmGraph(m, k, n)}).cycles() / roof;
    };
    for (int trial = 0; trial < 100; ++trial) {
      const auto size = [&] { return static_cast<int64_t>(std::exp2(random() % 1300 / 100.0)); };
      EXPECT_GE(ratio(size(), size(), size()), 1) << preset;
    }
    // A chip that sustains under 80% of a peak is held to what it does sustain.
    const auto limit = [](double efficiency) {
      return efficiency < 0.8 ? 1.15 / efficiency : 1.25;
    };
    EXPECT_LT(ratio(1, 8192, 16384), limit(spec.dram.efficiency)) << preset;
    EXPECT_LT(ratio(4096, 8192, 16384), limit(spec.matrix.efficiency)) << preset;
  }
}

TEST(TimingTest, TransfersShareAChannel) {
  // At 100 bytes a cycle: 1000 bytes alone for 5 cycles, then 500 each at half the rate, and the
  // second's last 500 alone.
  const Spec spec{
      .clock_mhz = 1000, .cores = 2, .interconnect = {100}, .dram = {.gigabytes_per_second = 100}};
  Timeline timeline{.queues = std::vector<std::vector<Task>>(2 * kQueues),
                    .kernels = {{.commands = 3}}};
  const Cost transfer{.latency = 7, .channel = kDramChannel, .bytes = 1000};
  timeline.queues[kLoad] = {{.cost = transfer}};
  timeline.queues[kQueues + kVector] = {{.cost = {.busy = 5}}};
  timeline.queues[kQueues + kStore] = {{.cost = transfer}};
  timeline.queues[kQueues + kStore][0].after[kVector] = 1;
  ASSERT_OK(SimulateEvents(spec, {.kernels = {{}}}, timeline));
  EXPECT_EQ(timeline.queues[kLoad][0].finish, 15 + 7);
  EXPECT_EQ(timeline.cycles(), 20 + 7);
}

TEST(TimingTest, AMulticastWaitsForItsLastCoreAndMovesItsBytesOnce) {
  const Spec spec{
      .clock_mhz = 1000, .cores = 2, .interconnect = {100}, .dram = {.gigabytes_per_second = 100}};
  Timeline timeline{.queues = std::vector<std::vector<Task>>(2 * kQueues),
                    .kernels = {{.commands = 3}},
                    .receivers = {2}};
  const Task load{.cost = {.channel = kDramChannel, .bytes = 1000}, .multicast = 0};
  timeline.queues[kLoad] = timeline.queues[kQueues + kLoad] = {load};
  timeline.queues[kQueues + kVector] = {{.cost = {.busy = 5}}};
  timeline.queues[kQueues + kLoad][0].after[kVector] = 1;
  ASSERT_OK(SimulateEvents(spec, {.kernels = {{}}}, timeline));
  EXPECT_EQ(timeline.queues[kLoad][0].finish, 5 + 10);
  EXPECT_EQ(timeline.cycles(), 5 + 10);
  timeline.receivers = {3};
  EXPECT_ERROR(SimulateEvents(spec, {.kernels = {{}}}, timeline), "a multicast awaits");
}

TEST(TimingTest, MulticastsKeepManySmallCoresFed) {
  const auto time = [](const char* multicast) {
    return Time(LoadSpec("wormhole", {{"interconnect.multicast", multicast}})->spec,
                {GemmGraph(4096, 4096, 4096)});
  };
  const Timeline shared = time("true");
  const Timeline apart = time("false");
  EXPECT_LT(shared.cycles(), 0.7 * apart.cycles());
  EXPECT_LT(shared.kernels[0].work.dram_bytes, apart.kernels[0].work.dram_bytes / 2);
  EXPECT_GE(shared.kernels[0].work.dram_bytes, 3 * 4096 * 4096 * 2);
}

// Each has work for only two cores, unless they split it, and DRAM can feed many more.
TEST(TimingTest, CoresShareALongContextAndADeepProduct) {
  const auto chip = [](const char* cores) {
    return Atom({{"cores", cores},
                 {"dram.gigabytes_per_second", "8000"},
                 {"interconnect.bytes_per_cycle", "8192"}});
  };
  for (const TestGraph& test : {DecoderLayer(1, 131000, 131072), {GemmGraph(1, 65536, 128)}})
    EXPECT_LT(Time(chip("32"), test).cycles(), Time(chip("2"), test).cycles() / 8);
}

TEST(TimingTest, AttentionCostsWhatItsSpansHold) {
  const double short_context = Time(Atom(), DecoderLayer(1, 100, 1024)).cycles();
  EXPECT_EQ(Time(Atom(), DecoderLayer(1, 100, 65536)).cycles(), short_context);
  // Each further token adds two heads of 64 bf16 keys and as many values.
  const double traffic = 60000 * 512 / BytesPerCycle(Atom(), kDramChannel);
  EXPECT_GT(Time(Atom(), DecoderLayer(1, 60100, 65536)).cycles(), traffic);
}

TEST(TimingTest, ReusedTimelinesEqualTheFullSimulation) {
  const Spec spec = Atom();
  TestGraph test = DecoderLayer(2, 2, 1024);
  ASSERT_OK_AND_ASSIGN(const Program program, GenerateProgram(spec, test.graph));
  const auto attention = std::ranges::find(test.graph.nodes, Op::kPagedAttention, &Node::op);
  const std::span spans =
      test.parameters.at(test.graph.nodes[attention->operands[3]].name).mutable_values<int32_t>();
  Timer timer(spec, program);
  std::set<double> times;
  for (int32_t context = 2; context < 700; ++context) {
    // The second query's window slides, and is now and then empty.
    std::ranges::copy(std::array{0, context / 2, context - 40, context % 97 == 0 ? 0 : context},
                      spans.begin());
    ASSERT_OK(timer.Time(MapOf(test)));
    ASSERT_EQ(timer.timeline().cycles(), Simulate(spec, program, MapOf(test))->cycles()) << context;
    times.insert(timer.timeline().cycles());
  }
  EXPECT_GT(times.size(), 10);
}

TEST(TimingTest, ProgramsDoNotGrowWithTheContext) {
  const auto size = [](int64_t capacity) {
    const Program program = GenerateProgram(Atom(), DecoderLayer(16, 16, capacity).graph).value();
    size_t instructions = 0;
    for (const Kernel& kernel : program.kernels) instructions += kernel.code.size();
    return instructions;
  };
  EXPECT_EQ(size(1024), size(1 << 20));
}

TEST(TimingTest, DoubleBufferingOverlapsLoadsWithArithmetic) {
  const Spec spec = Atom();
  ASSERT_OK_AND_ASSIGN(Program program, GenerateProgram(spec, GemmGraph(128, 4096, 8192)));
  const double overlapped = Simulate(spec, program, {})->cycles();
  for (TileRing& ring : program.kernels[0].rings) ring.slots = 1;
  EXPECT_GT(Simulate(spec, program, {})->cycles(), 1.2 * overlapped);
}

class HazardTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK_AND_ASSIGN(program_, GenerateProgram(spec_, test_.graph));
    ASSERT_OK(Check(spec_, program_, memory_));
  }

  const Spec spec_ = Atom({{"cores", "2"}, {"scratchpad.bytes", "131072"}});
  const TestGraph test_ = DecoderLayer(8, 200, 256);
  const AddressMap memory_ = MapOf(test_);
  Program program_;
};

// A wait may be implied by others. But if dropping one changes when a command starts, it was
// needed.
TEST_F(HazardTest, TripsWithoutAnyTileWaitThatHeldACommandBack) {
  const Timeline before = Simulate(spec_, program_, memory_).value();
  std::string messages;
  int needed = 0;
  for (Kernel& kernel : program_.kernels) {
    for (Command& command : kernel.commands) {
      for (TileOperand& tile : command.tiles) {
        if (!tile.present()) continue;
        tile.wait = false;
        const Timeline after = Simulate(spec_, program_, memory_).value();
        const auto same = [](const auto& a, const auto& b) {
          return std::ranges::equal(a, b, {}, &Task::start, &Task::start);
        };
        if (!std::ranges::equal(before.queues, after.queues, same)) {
          const absl::Status status = CheckHazards(program_, memory_, after);
          EXPECT_ERROR(status, "hazard");
          messages += status.message();
          ++needed;
        }
        tile.wait = true;
      }
    }
  }
  EXPECT_GT(needed, 20);
  EXPECT_THAT(messages, testing::HasSubstr("reads w before its data has landed"));
  EXPECT_THAT(messages, testing::HasSubstr("overwrites live data in w"));
}

TEST_F(HazardTest, TripsWithoutTheSyncBetweenKernels) {
  Kernel& last = program_.kernels.back();
  last.await[kPrefetch] = 0;
  EXPECT_ERROR(Check(spec_, program_, memory_), "overwrites live data");

  // With room for every kernel's tiles, only the producer of its input holds the last one back.
  ASSERT_OK_AND_ASSIGN(program_, GenerateProgram(Atom(), test_.graph));
  --program_.kernels.back().await[kLoad];
  EXPECT_ERROR(Check(Atom(), program_, memory_), "reads shared memory before its data has landed");
}

TEST_F(HazardTest, ReportsADeadlock) {
  program_.kernels[1].await[kStore] = 3;
  EXPECT_ERROR(Check(spec_, program_, memory_), "deadlock in layer");
}

}  // namespace
}  // namespace npukit::sim
