// The host's speed at the simulator's three jobs: arithmetic, code generation and timing.
#include "benchmark/benchmark.h"

#include <cstdint>
#include <vector>

#include "simulator/codegen/codegen.h"
#include "simulator/kernels/gemm.h"
#include "simulator/kernels/rows.h"
#include "simulator/spec/presets.h"
#include "simulator/test_graphs.h"
#include "simulator/timing/event_loop.h"

namespace npukit::sim {
namespace {

benchmark::Counter Rate(double per_iteration) {
  return {per_iteration, benchmark::Counter::kIsIterationInvariantRate};
}

// One tile after another of weights that are too many for the caches, as in a real model.
void Product(benchmark::State& state, DType dtype, int bits) {
  constexpr int64_t kWeightBytes = 128 << 20;
  constexpr int64_t kGroup = 128;
  const int64_t m = state.range(0);
  const int64_t n = state.range(1);
  const int64_t k = state.range(2);
  const int64_t pitch = bits != 0 ? k * bits / 8 : k * SizeOf(dtype);
  // Every float type reads this byte as a normal number.
  constexpr std::byte kFill{0x3c};
  std::vector<std::byte> weights(kWeightBytes, kFill);
  std::vector<std::byte> a(m * k * SizeOf(dtype), kFill);
  std::vector<std::byte> scales(n * k, kFill);
  std::vector<std::byte> c(m * n * sizeof(float));
  Gemm gemm{.m = m,
            .n = n,
            .k = k,
            .a = {a.data(), dtype, k * SizeOf(dtype)},
            .c = {c.data(), DType::kF32, n * 4},
            .transposed = true,
            .bits = bits,
            .group = kGroup,
            .scales = {scales.data(), dtype, k / kGroup * SizeOf(dtype)}};
  int64_t tile = 0;
  for (auto _ : state) {  // NOLINT(readability-identifier-naming)
    gemm.b = {&weights[tile++ % (kWeightBytes / (n * pitch)) * n * pitch],
              bits != 0 ? DType::kU8 : dtype, pitch};
    Multiply(gemm, 0, n);
    benchmark::ClobberMemory();
  }
  state.counters["flops"] = Rate(2.0 * m * n * k);
  state.counters["weight_bytes"] = Rate(n * pitch);
}

BENCHMARK_CAPTURE(Product, bf16, DType::kBF16, 0)
    ->Args({1, 128, 768})
    ->Args({4, 128, 768})
    ->Args({128, 64, 768})
    ->Args({128, 384, 768})
    ->Args({128, 64, 3072})
    ->Args({128, 256, 64});
BENCHMARK_CAPTURE(Product, f32, DType::kF32, 0)->Args({1, 128, 768})->Args({128, 128, 768});
BENCHMARK_CAPTURE(Product, w8a16, DType::kBF16, 8)->Args({1, 128, 768});
BENCHMARK_CAPTURE(Product, w4a16, DType::kBF16, 4)->Args({1, 128, 768})->Args({128, 128, 768});

void Activating(benchmark::State& state, Activation activation) {
  const std::vector<float> source(2048, 0.7f);
  std::vector<float> target(source.size());
  for (auto _ : state) {  // NOLINT(readability-identifier-naming)
    Activate(activation, source.data(), target.data(), source.size());
    benchmark::ClobberMemory();
  }
  state.counters["elements"] = Rate(source.size());
}

BENCHMARK_CAPTURE(Activating, gelu, Activation::kGelu);
BENCHMARK_CAPTURE(Activating, silu, Activation::kSilu);

void GenerateLayer(benchmark::State& state) {
  const Spec spec = LoadSpec("atom")->spec;
  const Graph graph = DecoderLayer(128, 128, 1024).graph;
  for (auto _ : state) {  // NOLINT(readability-identifier-naming)
    benchmark::DoNotOptimize(GenerateProgram(spec, graph));
  }
}

BENCHMARK(GenerateLayer);

void TimeProduct(benchmark::State& state) {
  const Spec spec = LoadSpec("atom")->spec;
  const Program program = *GenerateProgram(spec, GemmGraph(128, 8192, 28672));
  Timeline timeline;
  for (auto _ : state) {  // NOLINT(readability-identifier-naming)
    if (!IssueCommands(spec, program, {}, timeline).ok() ||
        !SimulateEvents(spec, program, timeline).ok()) {
      return state.SkipWithError("the program did not run");
    }
  }
  state.counters["commands"] = Rate(timeline.kernels[0].commands);
  state.counters["cycles"] = Rate(timeline.cycles());
}

BENCHMARK(TimeProduct);

}  // namespace
}  // namespace npukit::sim

BENCHMARK_MAIN();
