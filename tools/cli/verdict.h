#ifndef NPUKIT_TOOLS_CLI_VERDICT_H_
#define NPUKIT_TOOLS_CLI_VERDICT_H_

#include "conformance/certification/results.h"
#include "tools/cli/command.h"

namespace npukit {

// How `check` and `replay` print their one judgement.
struct VerdictPrinter {
  void Declare(Flags& flags) { flags.Add("--json", &json, "Print one JSON object"); }
  Outcome Print(conformance::CaseResult result) const;

  bool json = false;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_VERDICT_H_
