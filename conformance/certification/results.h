// What a run was of, and how its cases came out.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_RESULTS_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_RESULTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/certification/waivers.h"
#include "conformance/judge/judgement.h"
#include "conformance/suites/suite.h"
#include "sdk/base/json.h"

namespace npukit::conformance {

// Results can be resumed or merged only if these are equal.
struct RunIdentity {
  int64_t suite_version = kNewestSuite;
  std::string suite_digest;

  // Its name, vendor, version, fingerprint and settings. From suite 2 on, also the versions of its
  // driver and firmware, and its memory, limits and numerics.
  Json device;

  std::string plugin_sha256;
  std::string challenge;
  std::vector<std::string> precisions;
  std::vector<std::string> features;  // Those that the device declares.
  std::vector<Json> checkpoints;

  static RunIdentity FromJson(const Json& json);
  Json ToJson() const;

  // Follows from the plug-in and the challenge, so a plug-in cannot hold its own answers.
  uint64_t Seed() const;

  bool Claims(std::string_view feature) const;
  absl::StatusOr<Declaration> Declared() const;
};

// The suite that the run was of. It is Unimplemented if this npukit lacks that version, or has it
// with other cases, as happens while a version is open.
absl::StatusOr<const Suite*> SuiteOf(const RunIdentity& identity);

// Names the first field in which two identities differ.
absl::Status CheckSameRun(const Json& found, const Json& wanted);

enum class Outcome : uint8_t { kPass, kFail, kWaived, kNotClaimed, kNotRun };
std::string_view NameOf(Outcome outcome);

struct Diagnosis {
  std::string op;  // The first that the failure can be traced to, if any.
  std::string detail;
  std::string command;  // Replays that op alone, or else the case.

  // What running again showed: one of the words in diagnosis.h, or empty.
  std::string cause;
};

struct CaseResult {
  std::string name;
  Outcome outcome = Outcome::kNotRun;
  Judgement judgement;
  std::optional<Diagnosis> diagnosis;
  double seconds = 0;

  static CaseResult FromJson(const Json& json);
  Json ToJson() const;
};

struct Results {
  RunIdentity identity;
  std::vector<std::string> optional_features;  // The suite's.
  std::vector<CaseResult> cases;               // The whole suite in its order, then checkpoints.
  std::vector<Waiver> waivers;                 // Those that excuse a failure.

  // Marks the failures that `candidates` excuse on `day`.
  void Waive(std::span<const Waiver> candidates, absl::CivilDay day);

  int64_t Count(Outcome outcome) const;

  // "fail" if a case failed, otherwise "incomplete" if one was not run, otherwise "pass".
  std::string_view Verdict() const;

  // The verdict, the counts, whether each optional feature is claimed, and the waivers. From suite
  // 2 on, also each profile's grade, the sizes that passed, the refusals and the checkpoints.
  Json Summary() const;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_RESULTS_H_
