// The versions of the conformance suite. A released version is frozen, and a certificate is judged
// by the version that made it.
#ifndef NPUKIT_CONFORMANCE_SUITES_SUITE_H_
#define NPUKIT_CONFORMANCE_SUITES_SUITE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/cases/case.h"
#include "conformance/suites/definition.h"

namespace npukit::conformance {

// fp32, bf16 and fp16.
std::vector<std::string> AllProfiles();
absl::StatusOr<DType> PrecisionOfProfile(std::string_view profile);

// What a device says of itself that bears on its cases.
struct Declaration {
  // An error names the word that is wrong.
  static absl::StatusOr<Declaration> Of(const DeviceInfo& info);
  static absl::StatusOr<Declaration> Of(const Plugin& plugin);

  Numerics numerics;
  Limits limits;
  int64_t memory_bytes = Trial().memory_bytes;
};

// A case in one profile.
struct SuiteEntry {
  std::string name;  // Such as "bf16/op/linear/ragged".
  std::string profile;
  DType precision;
  const Case* test;  // Owned by the suite.
  int64_t suite;

  // The name, and after a space the feature, if there is one.
  std::string Line() const;

  // Each case has a seed of its own, so it does not matter which others run.
  Trial TrialFor(uint64_t run_seed, const Declaration& declaration = {}) const;
};

class Suite {
 public:
  static absl::StatusOr<Suite> Create(int64_t version, const SuiteDefinition& definition);

  int64_t version() const { return version_; }

  // Of the definition. It tells apart the states that a version passes through while it is open,
  // and freezing keeps it. Empty for version 1, whose certificates have no such field.
  const std::string& digest() const { return digest_; }

  // Those on which a certificate states a claim.
  const std::vector<std::string>& optional_features() const { return optional_features_; }

  const std::vector<Case>& cases() const { return cases_; }

  // `filter` is empty, or patterns between commas, in which * stands for any text. A pattern picks
  // the cases that it matches, with or without their profile, and those beneath it: "op/linear".
  // A profile other than fp32, bf16 or fp16 is an error, and so is a pattern that picks nothing.
  absl::StatusOr<std::vector<SuiteEntry>> List(std::span<const std::string> profiles,
                                               std::string_view filter = "") const;

 private:
  Suite() = default;

  int64_t version_ = 0;
  std::string digest_;
  std::vector<std::string> optional_features_;
  std::vector<Case> cases_;
};

// The suite lives as long as the program. An unknown version is Unimplemented.
absl::StatusOr<const Suite*> FindSuite(int64_t version);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_SUITES_SUITE_H_
