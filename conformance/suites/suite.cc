#include "conformance/suites/suite.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "conformance/cases/abi_cases.h"
#include "conformance/cases/exported_cases.h"
#include "conformance/cases/model_cases.h"
#include "conformance/cases/op_case.h"
#include "conformance/cases/state_cases.h"
#include "sdk/base/checksum.h"
#include "sdk/base/json.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

std::vector<std::string> Lines(std::string_view text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

// The cases that are written in code, by name.
std::map<std::string, Case> Catalogue() {
  std::map<std::string, Case> catalogue;
  for (const auto& cases : {AbiCases(), OpCases(), StateCases(), ExportedCases()}) {
    for (const Case& each : cases) catalogue.emplace(each.name, each);
  }
  return catalogue;
}

absl::StatusOr<Suite> LoadSuite(int64_t version) {
  if (const std::optional<SuiteDefinition> frozen = FrozenDefinition(version)) {
    return Suite::Create(version, *frozen);
  }
  if (version != kNewestSuite) {
    std::vector<int64_t> known(kNewestSuite);
    std::iota(known.begin(), known.end(), 1);
    return Unsupported("there is no suite version ", version, " in this npukit; it has ",
                       absl::StrJoin(known, ", "));
  }
  NPUKIT_ASSIGN_OR_RETURN(const SuiteDefinition open, OpenDefinition());
  return Suite::Create(version, open);
}

absl::StatusOr<DType> PrecisionOf(std::string_view profile) {
  if (profile == "fp32") return DType::kF32;
  if (profile == "bf16") return DType::kBF16;
  if (profile == "fp16") return DType::kF16;
  return InvalidArgument("the precision is \"", profile, "\"; it must be fp32, bf16 or fp16");
}

bool Picks(const std::string& pattern, const SuiteEntry& entry) {
  return fnmatch(pattern.c_str(), entry.name.c_str(), FNM_LEADING_DIR) == 0 ||
         fnmatch(pattern.c_str(), entry.test->name.c_str(), FNM_LEADING_DIR) == 0;
}

}  // namespace

std::vector<std::string> AllProfiles() { return {"fp32", "bf16", "fp16"}; }

std::string SuiteEntry::Line() const {
  return test->feature.empty() ? name : absl::StrCat(name, " ", test->feature);
}

Trial SuiteEntry::TrialFor(uint64_t run_seed) const {
  return {precision, Checksum(name, run_seed)};
}

absl::StatusOr<Suite> Suite::Create(int64_t version, const SuiteDefinition& definition) {
  Suite suite;
  suite.version_ = version;
  suite.optional_features_ = Lines(definition.features);
  if (version > 1) {
    suite.digest_ =
        absl::StrFormat("%016x", Checksum(absl::StrCat(definition.cases, "\n", definition.features,
                                                       "\n", definition.models)));
  }
  NPUKIT_ASSIGN_OR_RETURN(const Json models, Json::Parse(definition.models));
  const std::map<std::string, Case> catalogue = Catalogue();
  for (const std::string& line : Lines(definition.cases)) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, ' ');
    const auto& [name, feature] = parts;
    const std::string subject = absl::StrCat("suite ", version, " lists ", name);
    if (std::ranges::count(suite.cases_, name, &Case::name) > 0) {
      return InvalidArgument(subject, " twice");
    }
    if (!feature.empty() && std::ranges::count(suite.optional_features_, feature) == 0) {
      return InvalidArgument(subject, " under ", feature, ", which is none of its features");
    }
    if (const Json& recipe = models["recipes"][name]; recipe.is_object()) {
      NPUKIT_ASSIGN_OR_RETURN(suite.cases_.emplace_back(),
                              MakeModelCase(name, recipe, models["configs"]));
    } else if (catalogue.contains(name)) {
      suite.cases_.push_back(catalogue.at(name));
    } else {
      return InvalidArgument(subject, ", which has no recipe and is not in conformance/cases");
    }
    suite.cases_.back().feature = feature;
  }
  return suite;
}

absl::StatusOr<std::vector<SuiteEntry>> Suite::List(std::span<const std::string> profiles,
                                                    std::string_view filter) const {
  if (profiles.empty()) return InvalidArgument("name a precision: fp32, bf16 or fp16");
  std::vector<SuiteEntry> entries;
  for (const std::string& profile : profiles) {
    NPUKIT_ASSIGN_OR_RETURN(const DType precision, PrecisionOf(profile));
    if (std::ranges::count(profiles, profile) > 1)
      return InvalidArgument(profile, " is named twice");
    for (const Case& test : cases_) {
      entries.push_back({absl::StrCat(profile, "/", test.name), profile, precision, &test});
    }
  }
  std::vector<std::string> patterns = absl::StrSplit(filter, ',', absl::SkipEmpty());
  for (std::string& pattern : patterns) {
    if (pattern.ends_with('/')) pattern.pop_back();
    if (std::ranges::none_of(entries, [&](const auto& entry) { return Picks(pattern, entry); })) {
      return InvalidArgument("no case matches \"", pattern, "\"; `certify --list` gives the names");
    }
  }
  std::erase_if(entries, [&](const SuiteEntry& entry) {
    return !patterns.empty() && std::ranges::none_of(patterns, [&](const auto& pattern) {
      return Picks(pattern, entry);
    });
  });
  return entries;
}

absl::StatusOr<const Suite*> FindSuite(int64_t version) {
  static std::mutex mutex;
  static auto* const loaded = new std::map<int64_t, Suite>;
  const std::scoped_lock lock(mutex);
  if (!loaded->contains(version)) {
    NPUKIT_ASSIGN_OR_RETURN(Suite suite, LoadSuite(version));
    loaded->emplace(version, std::move(suite));
  }
  return &loaded->at(version);
}

}  // namespace npukit::conformance
