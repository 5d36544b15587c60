// Judges a result folder again, without the device.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_VERIFY_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_VERIFY_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/certification/checkpoints.h"
#include "conformance/certification/results.h"

namespace npukit::conformance {

// What the verifier knows from elsewhere, and insists on.
struct Expectations {
  std::optional<std::string> signer;
  std::optional<std::string> challenge;
  std::optional<std::string> plugin_sha256;
  absl::CivilDay today = Today();

  // Each must be on the certificate, by its hashes, and its outputs are judged again.
  std::vector<CertifiedCheckpoint> checkpoints;
};

struct Verification {
  // Empty only if the folder is intact and complete, and its outputs earn a pass today.
  std::vector<std::string> problems;

  // Null if the folder is not intact.
  Json statement;

  // The checkpoints whose results were taken on trust, since the verifier did not have them.
  std::vector<std::string> unjudged;
};

absl::StatusOr<Verification> VerifyResults(const std::string& folder, const Plugin& reference,
                                           const Expectations& expected);

// Judges the outputs that a case left in `directory`.
absl::StatusOr<Judgement> JudgeOutputs(const Plugin& reference, const SuiteEntry& entry,
                                       const Trial& trial, const std::string& directory);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_VERIFY_H_
