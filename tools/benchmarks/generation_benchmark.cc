// Host speed on the simulator, with values and cycles on. A folder with only a config.json runs on
// seeded weights.
//
//   generation_benchmark [--benchmark_...] [MODEL]
//
// NPUKIT_BENCHMARK_AVX2=1 keeps the kernels to AVX2.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "hwy/targets.h"
#include "models/compile/compile.h"
#include "models/hub/hub.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "simulator/plugin.h"

namespace npukit {

namespace {

constexpr int64_t kPromptTokens = 512;
constexpr int64_t kDecodeContext = 128;
constexpr int64_t kDecodeSteps = 32;

// A shared host takes arithmetic units away for a second at a time, so the fastest pass counts.
constexpr int kArithmeticPasses = 3;

struct Workload {
  Quantization quantization = Quantization::kNone;
  int threads = 0;
  int64_t prompt_tokens = kPromptTokens;
  int64_t decode_steps = 0;
  int64_t group_size = 0;
  int64_t batch_size = 1;
  KvPrecision kv_precision = KvPrecision::kAuto;
};

absl::StatusOr<Checkpoint> OpenOrSeed(const std::string& name) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string folder, ResolveModel(name));
  absl::StatusOr<Checkpoint> stored = Checkpoint::Open(folder);
  if (!absl::IsNotFound(stored.status())) return stored;
  NPUKIT_ASSIGN_OR_RETURN(const Checkpoint shapes, Checkpoint::OpenShapes(folder));
  return Checkpoint::Seeded(shapes.config().json(), 0);
}

// What a decode step must read: every weight but the tables that it only looks rows up in.
double StreamedBytes(const Graph& graph) {
  std::map<ValueId, int64_t> streamed;
  for (const Node& node : graph.nodes) {
    for (const ValueId operand : node.operands) {
      if (node.op != Op::kGather && operand != kNoValue && graph.nodes[operand].op == Op::kWeight) {
        streamed[operand] = graph.type(operand).bytes();
      }
    }
  }
  double total = 0;
  for (const auto& [id, bytes] : streamed) total += static_cast<double>(bytes);
  return total;
}

// The seconds of the encoder if there is one; otherwise of the decode steps, or of the prefill.
absl::StatusOr<double> Time(Model& model, const TensorMap& inputs, int64_t decode_steps) {
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests,
                          model.MakeRequests(inputs, {.max_new_tokens = decode_steps + 1}));
  if (model.encoder() == nullptr)
    NPUKIT_RETURN_IF_ERROR(model.Generate(std::move(requests)).status());
  const GenerationUsage usage = model.TakeUsage();
  return (decode_steps > 0 ? usage.decode : usage.prefill).host_seconds;
}

absl::Status Measure(benchmark::State& state, const Checkpoint& checkpoint,
                     const Workload& workload) {
  Plugin device = SimulatorPlugin();
  device.options.host_threads = workload.threads;
  NPUKIT_ASSIGN_OR_RETURN(
      const Package package,
      CompileModel(checkpoint, {.decoder = {.quantization = workload.quantization,
                                            .quantization_group_size = workload.group_size,
                                            .quantization_method = QuantizationMethod::kAbsmax},
                                .batch_size = workload.batch_size,
                                .kv_precision = workload.kv_precision}));
  NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, device));
  const bool sees = model.encoder() != nullptr && model.encoder()->input_name() == "pixel_values";
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs,
                          ExampleInputs(package, {.batch_size = workload.batch_size,
                                                  .tokens = workload.prompt_tokens,
                                                  .images = sees}));
  // The first pass faults the weights and the caches in.
  NPUKIT_RETURN_IF_ERROR(Time(model, inputs, workload.decode_steps).status());
  for ([[maybe_unused]] auto iteration : state) {
    double fastest = std::numeric_limits<double>::infinity();
    for (int pass = 0; pass < (workload.decode_steps > 0 ? 1 : kArithmeticPasses); ++pass) {
      NPUKIT_ASSIGN_OR_RETURN(const double seconds, Time(model, inputs, workload.decode_steps));
      fastest = std::min(fastest, seconds);
    }
    state.SetIterationTime(fastest);
  }
  const auto rate = [](double amount) {
    return benchmark::Counter(amount, benchmark::Counter::kIsIterationInvariantRate);
  };
  const auto steps = static_cast<double>(workload.decode_steps);
  if (model.encoder() != nullptr) {
    const auto encoded = inputs.find(model.encoder()->input_name());
    state.counters["inputs_per_second"] = rate(static_cast<double>(encoded->second.dim(0)));
    return absl::OkStatus();
  }
  state.counters["tokens_per_second"] =
      rate(steps > 0 ? steps * static_cast<double>(workload.batch_size)
                     : static_cast<double>(workload.prompt_tokens));
  if (steps > 0)
    state.counters["weight_bytes_per_second"] = rate(
        steps * StreamedBytes(*package.decoder.FindGraph(signature::Decode(workload.batch_size))));
  return absl::OkStatus();
}

absl::Status RunAll(const std::string& name) {
  NPUKIT_ASSIGN_OR_RETURN(const Checkpoint checkpoint, OpenOrSeed(name));
  const auto add = [&](const std::string& title, const Workload& workload) {
    benchmark::RegisterBenchmark(title,
                                 [&checkpoint, workload](benchmark::State& state) {
                                   const absl::Status status = Measure(state, checkpoint, workload);
                                   if (!status.ok()) state.SkipWithError(status.ToString());
                                 })
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
  };
  NPUKIT_ASSIGN_OR_RETURN(const Package package, CompileModel(checkpoint));
  if (package.encoder.has_value()) {
    add("encode", {});
  } else {
    add("prefill", {});
    add("prefill_one_thread", {.threads = 1});
    add("decode", {.prompt_tokens = kDecodeContext, .decode_steps = kDecodeSteps});
    const auto add_decode = [&](const std::string& variant, Workload workload) {
      workload.decode_steps = kDecodeSteps;
      add("decode_" + variant, workload);
    };
    using enum Quantization;
    for (const auto& [title, format] : {std::pair{"w8a16", kW8A16},
                                        {"w8a8", kW8A8},
                                        {"fp8", kFp8},
                                        {"w4a16", kW4A16},
                                        {"mxfp4", kMxfp4},
                                        {"nvfp4", kNvfp4},
                                        {"w4a4", kW4A4}})
      add_decode(title, {.quantization = format, .prompt_tokens = kDecodeContext});
    for (const int64_t group : {32, 64, 96})
      add_decode(absl::StrCat("w4a16_group_", group),
                 {.quantization = kW4A16, .prompt_tokens = kDecodeContext, .group_size = group});
    add_decode("kv_fp8", {.prompt_tokens = kDecodeContext, .kv_precision = KvPrecision::kFp8});
    add_decode("context_960", {.prompt_tokens = 960});
    for (const int64_t rows : {2, 4, 8, 16}) {
      add_decode(absl::StrCat("batch_", rows), {.prompt_tokens = 32, .batch_size = rows});
      add_decode(absl::StrCat("batch_", rows, "_w4a16"),
                 {.quantization = kW4A16, .prompt_tokens = 32, .batch_size = rows});
    }
  }
  benchmark::RegisterBenchmark("compile_graphs",
                               [&checkpoint](benchmark::State& state) {
                                 for ([[maybe_unused]] auto iteration : state)
                                   benchmark::DoNotOptimize(CompileModel(checkpoint).ok());
                               })
      ->Iterations(3)
      ->Unit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
  return absl::OkStatus();
}

}  // namespace
}  // namespace npukit

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (std::getenv("NPUKIT_BENCHMARK_AVX2") != nullptr) hwy::DisableTargets(HWY_AVX2 - 1);
  const absl::Status status = npukit::RunAll(argc > 1 ? argv[1] : "openai-community/gpt2");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 2;
}
