// The simulator's time for the work of one measurement.
#ifndef NPUKIT_TOOLS_ANALYSIS_PREDICTION_H_
#define NPUKIT_TOOLS_ANALYSIS_PREDICTION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/compiler/options.h"
#include "sdk/device/device.h"
#include "tools/analysis/estimate.h"

namespace npukit {

struct PredictedTime {
  double cycles = 0;
  double seconds = 0;

  // What its products alone, and its DRAM traffic alone, would take at the chip's peak rates.
  double matrix_seconds = 0;
  double dram_seconds = 0;
};

// The traffic is the least possible: each parameter and each output once.
absl::StatusOr<PredictedTime> PredictGraph(const Graph& graph, const Plugin& device,
                                           const TensorMap& indices = {});

// A model, by its config.json, and what it is asked to do.
struct ModelWork {
  Json config;
  CompileOptions options;
  Workload workload;

  // If so, the time is that of the decode step at the generation's mean context. Otherwise it is
  // that of the prefill, or of an encoder's one pass.
  bool decode = false;
};

absl::StatusOr<PredictedTime> PredictModel(const ModelWork& work, const Plugin& device);

// What a second layer adds to a decoder of one.
absl::StatusOr<PredictedTime> PredictLayer(const ModelWork& work, const Plugin& device);

// A decoder's layers are alike, so this times two and scales up, which keeps a fit cheap.
absl::StatusOr<PredictedTime> PredictDecoder(const ModelWork& work, const Plugin& device);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_PREDICTION_H_
