#include "tools/analysis/prediction.h"

#include <algorithm>
#include <utility>

#include "models/checkpoint/checkpoint.h"
#include "models/compile/compile.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

PredictedTime PredictionOf(const Usage& usage, double dram_bytes) {
  const double seconds = usage.counter("seconds");
  return {usage.counter("cycles"), seconds,
          seconds * usage.counter("matrix_flops") / usage.counter("peak_matrix_flops"),
          seconds * dram_bytes / usage.counter("peak_dram_bytes")};
}

// `own` times a decoder of one layer, plus `added` times what a second layer adds.
absl::StatusOr<PredictedTime> Extrapolate(ModelWork work, const Plugin& device, double own,
                                          double added) {
  PredictedTime sum;
  for (const auto& [layers, weight] : {std::pair(1, own - added), std::pair(2, added)}) {
    work.options.decoder.num_hidden_layers = layers;
    NPUKIT_ASSIGN_OR_RETURN(const PredictedTime part, PredictModel(work, device));
    sum.cycles += weight * part.cycles;
    sum.seconds += weight * part.seconds;
    sum.matrix_seconds += weight * part.matrix_seconds;
    sum.dram_seconds += weight * part.dram_seconds;
  }
  return sum;
}

}  // namespace

absl::StatusOr<PredictedTime> PredictGraph(const Graph& graph, const Plugin& device,
                                           const TensorMap& indices) {
  NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate, EstimateGraph(graph, device, indices));
  double bytes = 0;
  for (const ValueId id : graph.Parameters()) bytes += graph.type(id).bytes();
  for (const Output& output : graph.outputs) bytes += graph.type(output.value).bytes();
  return PredictionOf(estimate.usage.prefill, bytes);
}

absl::StatusOr<PredictedTime> PredictModel(const ModelWork& work, const Plugin& device) {
  NPUKIT_RETURN_IF_ERROR(work.workload.Validate());
  NPUKIT_ASSIGN_OR_RETURN(Package package, CompileModel(Checkpoint::Shapes(work.config),
                                                        work.options, work.workload.sizing()));
  Workload timed = work.workload;
  if (work.decode) timed.prompt_tokens += std::max<int64_t>(timed.new_tokens - 2, 0) / 2;
  timed.new_tokens = work.decode ? 2 : 1;
  NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate,
                          EstimateGeneration(std::move(package), timed, device));
  const Usage& usage = work.decode ? estimate.usage.decode : estimate.usage.prefill;
  return PredictionOf(usage, usage.counter("dram_bytes"));
}

absl::StatusOr<PredictedTime> PredictLayer(const ModelWork& work, const Plugin& device) {
  return Extrapolate(work, device, 0, 1);
}

absl::StatusOr<PredictedTime> PredictDecoder(const ModelWork& work, const Plugin& device) {
  return Extrapolate(work, device, 1, work.config["num_hidden_layers"].as_int() - 1);
}

}  // namespace npukit
