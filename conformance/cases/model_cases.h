#ifndef NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_

#include <string>
#include <vector>

#include "conformance/cases/case.h"
#include "models/families/architecture.h"
#include "sdk/package/package.h"

namespace npukit::conformance {

// A tiny seeded model of every architecture, teacher-forced through prefill and decode with the
// device's own cache, and more for the compile options that change a device's work.
std::vector<Case> ModelCases();

// Likewise every head of every architecture that runs in one pass. Each is of an optional feature.
std::vector<Case> PassCases();

// diffusers' VAE, UNet and ControlNet, each an optional feature.
std::vector<Case> ExportedCases();

Precision PrecisionOf(const Trial& trial);

// The architecture's example config under `changes`, with the trial's weights and precision.
absl::StatusOr<Package> CompileSeeded(const Architecture& architecture, const Json& changes,
                                      CompileOptions options, const Trial& trial);

// A case whose outputs are judged row by row, against the same run on the reference.
Case MakeModelCase(std::string name, std::string feature, const decltype(Case::run)& run);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_
