#include "tools/cli/verdict.h"

#include <iostream>

#include "conformance/certification/reports.h"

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

}  // namespace npukit
