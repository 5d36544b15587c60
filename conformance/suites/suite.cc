#include "conformance/suites/suite.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "conformance/cases/catalogue.h"
#include "conformance/cases/model_cases.h"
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
  for (const auto& cases : {CasesBeforeModels(), CasesAfterModels()}) {
    for (const Case& each : cases) catalogue.emplace(each.name, each);
  }
  return catalogue;
}

void ImposeConditions(Case& test) {
  if (test.conditions.empty()) return;
  test.run_plainly = test.run;
  test.run = [run = test.run, conditions = test.conditions](const Plugin& device,
                                                            const Trial& trial) {
    return RunUnderEach(conditions, device, [&](const Plugin& on) { return run(on, trial); });
  };
  test.judge = [judge = test.judge](const Plugin& reference, const Trial& trial,
                                    const TensorMap& outputs) {
    return JudgeEachRun(outputs,
                        [&](const TensorMap& run) { return judge(reference, trial, run); });
  };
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

bool Picks(const std::string& pattern, const SuiteEntry& entry) {
  return fnmatch(pattern.c_str(), entry.name.c_str(), FNM_LEADING_DIR) == 0 ||
         fnmatch(pattern.c_str(), entry.test->name.c_str(), FNM_LEADING_DIR) == 0;
}

}  // namespace

absl::StatusOr<Declaration> Declaration::Of(const DeviceInfo& info) {
  const std::string subject = absl::StrCat("device ", info.name);
  Declaration declaration{.memory_bytes = info.memory_bytes};
  NPUKIT_ASSIGN_OR_RETURN(declaration.numerics,
                          WithContext(Numerics::Parse(info.numerics), subject));
  NPUKIT_ASSIGN_OR_RETURN(declaration.limits, WithContext(Limits::Parse(info.limits), subject));
  return declaration;
}

absl::StatusOr<Declaration> Declaration::Of(const Plugin& plugin) {
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  return Of(device.info());
}

absl::StatusOr<DType> PrecisionOfProfile(std::string_view profile) {
  if (profile == "fp32") return DType::kF32;
  if (profile == "bf16") return DType::kBF16;
  if (profile == "fp16") return DType::kF16;
  return InvalidArgument("the precision is \"", profile, "\"; it must be fp32, bf16 or fp16");
}

std::vector<std::string> AllProfiles() { return {"fp32", "bf16", "fp16"}; }

std::string SuiteEntry::Line() const {
  return test->feature.empty() ? name : absl::StrCat(name, " ", test->feature);
}

Trial SuiteEntry::TrialFor(uint64_t run_seed, const Declaration& declaration) const {
  Trial trial{precision, Checksum(name, run_seed), {.suite = suite}};
  if (trial.rules.of_suite_1()) return trial;
  trial.rules.numerics = declaration.numerics;
  trial.limits = declaration.limits;
  trial.memory_bytes = declaration.memory_bytes;
  return trial;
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
  std::set<std::string> listed;
  for (const std::string& line : Lines(definition.cases)) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, ' ');
    const auto& [name, feature] = parts;
    const std::string subject = absl::StrCat("suite ", version, " lists ", name);
    if (!listed.insert(name).second) {
      return InvalidArgument(subject, " twice");
    }
    for (const std::string_view each : absl::StrSplit(feature, '+', absl::SkipEmpty())) {
      if (std::ranges::count(suite.optional_features_, each) == 0)
        return InvalidArgument(subject, " under ", each, ", which is none of its features");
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
    if (version > 1) ImposeConditions(suite.cases_.back());
  }
  return suite;
}

absl::StatusOr<std::vector<SuiteEntry>> Suite::List(std::span<const std::string> profiles,
                                                    std::string_view filter) const {
  if (profiles.empty()) return InvalidArgument("name a precision: fp32, bf16 or fp16");
  std::vector<SuiteEntry> entries;
  for (const std::string& profile : profiles) {
    NPUKIT_ASSIGN_OR_RETURN(const DType precision, PrecisionOfProfile(profile));
    if (std::ranges::count(profiles, profile) > 1)
      return InvalidArgument(profile, " is named twice");
    for (const Case& test : cases_) {
      entries.push_back(
          {absl::StrCat(profile, "/", test.name), profile, precision, &test, version_});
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
