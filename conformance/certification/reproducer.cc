#include "conformance/certification/reproducer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "conformance/judge/conditions.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

std::string ShellWord(const std::string& text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./:=,+", c);
  });
  return plain ? text : absl::StrCat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'");
}

std::string CommandOf(const Reproducer& reproducer) {
  return absl::StrCat("npukit replay ",
                      ShellWord(reproducer.destination.value_or(reproducer.directory)), " ",
                      reproducer.device_flags);
}

absl::StatusOr<CaseResult> ReplayCase(const Plugin& device, const Plugin& reference,
                                      const std::string& path, const Declaration& declaration) {
  NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Load(path));
  const Settings fields(json, path);
  const std::string name = fields.String("case");
  const int64_t version = fields.Size("suite_version");
  uint64_t seed = 0;
  if (!absl::SimpleHexAtoi(fields.String("seed"), &seed))
    fields.Reject("seed", "it must be hexadecimal");
  NPUKIT_RETURN_IF_ERROR(fields.status());
  NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, WithContext(FindSuite(version), path));
  NPUKIT_ASSIGN_OR_RETURN(const auto entries, suite->List(AllProfiles()));
  const auto entry = std::ranges::find(entries, name, &SuiteEntry::name);
  if (entry == entries.end())
    return InvalidArgument(path, ": suite ", version, " has no case ", name);
  const Trial trial = entry->TrialFor(seed, declaration);
  CaseResult result{.name = name};
  const absl::StatusOr<TensorMap> outputs = entry->test->run(device, trial);
  if (!outputs.ok()) {
    result.judgement = FailureOf(outputs.status());
  } else if (entry->test->judge) {
    NPUKIT_ASSIGN_OR_RETURN(result.judgement, entry->test->judge(reference, trial, *outputs));
  }
  return result;
}

}  // namespace

absl::StatusOr<std::string> Reproducer::Write(const OpProblem& problem) const {
  NPUKIT_RETURN_IF_ERROR(SaveProblem(problem, directory));
  return CommandOf(*this);
}

absl::StatusOr<std::string> Reproducer::Write(const SuiteEntry& entry, uint64_t run_seed) const {
  NPUKIT_RETURN_IF_ERROR(CheckProblemMayReplace(directory));
  NPUKIT_ASSIGN_OR_RETURN(const auto folder, AtomicDirectory::Create(directory));
  const Json json = Json::Object({{"suite_version", entry.suite},
                                  {"case", entry.name},
                                  {"seed", absl::StrFormat("%016x", run_seed)}});
  NPUKIT_RETURN_IF_ERROR(
      WriteFile(JoinPath(folder->staging(), kCaseReproducerFile), json.Dump(2) + "\n"));
  NPUKIT_RETURN_IF_ERROR(folder->Commit());
  return CommandOf(*this);
}

absl::StatusOr<Judgement> Replay(const Plugin& device, const Plugin& reference,
                                 const OpProblem& problem, const Rules& rules) {
  const absl::StatusOr<TensorMap> results =
      RunUnderEach(rules.of_suite_1() ? std::vector<Condition>() : BothConditions(), device,
                   [&](const Plugin& on) { return SolveGuarded(on, problem); });
  if (!results.ok()) return FailureOf(results.status());
  return JudgeEachRun(
      *results, [&](const TensorMap& run) { return JudgeOp(reference, problem, run, rules); });
}

absl::StatusOr<CaseResult> ReplayFolder(const Plugin& device, const Plugin& reference,
                                        const std::string& directory, int64_t suite) {
  NPUKIT_RETURN_IF_ERROR(FindSuite(suite).status());
  NPUKIT_ASSIGN_OR_RETURN(const Declaration declaration, Declaration::Of(device));
  if (const std::string path = JoinPath(directory, kCaseReproducerFile); IsFile(path))
    return ReplayCase(device, reference, path, declaration);
  NPUKIT_ASSIGN_OR_RETURN(const OpProblem problem, LoadProblem(directory));
  CaseResult result{.name = std::string(NameOf(problem.op))};
  NPUKIT_ASSIGN_OR_RETURN(
      result.judgement,
      Replay(device, reference, problem, {suite, suite == 1 ? Numerics() : declaration.numerics}));
  return result;
}

std::string SpellDevice(const std::string& name, std::span<const std::string> options) {
  std::string flags = absl::StrCat("--device ", ShellWord(name));
  for (const std::string& option : options) {
    absl::StrAppend(&flags, " --device-option ", ShellWord(option));
  }
  return flags;
}

}  // namespace npukit::conformance
