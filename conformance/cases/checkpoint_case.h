// A real checkpoint on random inputs: what `check` runs, and what `certify --model` adds.
#ifndef NPUKIT_CONFORMANCE_CASES_CHECKPOINT_CASE_H_
#define NPUKIT_CONFORMANCE_CASES_CHECKPOINT_CASE_H_

#include <cstdint>
#include <string>

#include "conformance/cases/case.h"
#include "conformance/judge/row_judge.h"
#include "models/pipeline/model.h"
#include "models/pipeline/source.h"

namespace npukit::conformance {

struct CheckInputs {
  // If empty, random inputs of the sizes below are drawn from the seed.
  TensorMap given;

  int64_t prompt_tokens = 32;
  int64_t new_tokens = 8;  // The last positions, which are decoded.
  int64_t images = 0;
  uint64_t seed = 0;
};

struct CheckedModel {
  // Compiles for the inputs, and to fit `device`.
  static absl::StatusOr<CheckedModel> Prepare(const ModelSource& source, CompileOptions options,
                                              const Plugin& device, const CheckInputs& wanted);

  absl::StatusOr<TensorMap> Run(const Plugin& device, Speed* speed = nullptr) const;
  absl::StatusOr<Judgement> Judge(const Plugin& reference, const TensorMap& outputs,
                                  const Rules& rules) const;

  Package package;
  TensorMap inputs;
  ForwardOptions forward;
};

// The output of a checkpoint case that holds its Speed, and so differs from run to run.
inline constexpr const char* kWallClock = "wall_clock";

// `reference` stands in for the device while the model is compiled.
Case MakeCheckpointCase(const ModelSource& source, const Plugin& reference);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_CHECKPOINT_CASE_H_
