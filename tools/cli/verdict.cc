#include "tools/cli/verdict.h"

#include <iostream>

#include "conformance/certification/reports.h"
#include "models/hub/progress_bar.h"
#include "sdk/base/status.h"

namespace npukit {

Outcome VerdictPrinter::Print(conformance::CaseResult result) const {
  const bool passed = result.judgement.passed();
  result.outcome = passed ? conformance::Outcome::kPass : conformance::Outcome::kFail;
  if (json) {
    PrintJson(result.ToJson());
  } else {
    const std::string figures = DescribeFigures(result.judgement);
    std::cout << result.name << ": " << NameOf(result.outcome)
              << (figures.empty() ? "" : " (" + figures + ")") << '\n';
    if (!passed) std::cout << DescribeFailure(result) << '\n';
  }
  return passed ? Outcome::kDone : Outcome::kVerdictFail;
}

absl::StatusOr<std::vector<conformance::CertifiedCheckpoint>> OpenCheckpoints(
    const std::vector<std::string>& names, const Plugin& reference) {
  std::vector<conformance::CertifiedCheckpoint> checkpoints;
  for (const std::string& name : names) {
    std::cerr << "reading " << name << '\n';
    NPUKIT_ASSIGN_OR_RETURN(
        checkpoints.emplace_back(),
        conformance::CertifiedCheckpoint::Open(name, reference, {.progress = MakeProgressBar()}));
  }
  return checkpoints;
}

}  // namespace npukit
