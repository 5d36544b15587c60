#ifndef NPUKIT_CONFORMANCE_CASES_EXPORTED_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_EXPORTED_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// Small models of diffusers (VAE, UNet and ControlNet, each an optional feature), through the
// torch.export front end. The archives are part of the program, so their weights are fixed. Their
// inputs follow from the trial.
std::vector<Case> ExportedCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_EXPORTED_CASES_H_
