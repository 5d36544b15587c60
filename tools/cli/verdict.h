#ifndef NPUKIT_TOOLS_CLI_VERDICT_H_
#define NPUKIT_TOOLS_CLI_VERDICT_H_

#include <string>
#include <vector>

#include "conformance/certification/checkpoints.h"
#include "conformance/certification/results.h"
#include "tools/cli/command.h"

namespace npukit {

// How `check` and `replay` print their one judgement.
struct VerdictPrinter {
  void Declare(Flags& flags) { flags.Add("--json", &json, "Print one JSON object"); }
  Outcome Print(conformance::CaseResult result) const;

  bool json = false;
};

// The values of --model. Downloads what is needed, with progress on stderr.
absl::StatusOr<std::vector<conformance::CertifiedCheckpoint>> OpenCheckpoints(
    const std::vector<std::string>& names, const Plugin& reference);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_VERDICT_H_
