#include "conformance/certification/case_run.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "conformance/cases/checkpoint_case.h"
#include "conformance/cases/soak_cases.h"
#include "conformance/certification/child_process.h"
#include "conformance/certification/diagnosis.h"
#include "conformance/certification/result_folder.h"
#include "conformance/certification/verify.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"
#include "sdk/tensor/safetensors.h"

namespace npukit::conformance {

namespace {

// A case that takes longer is run only once again.
constexpr double kQuickSeconds = 2;

std::string OutputsPath(const CaseRun& run) { return JoinPath(run.directory, kCaseOutputsFile); }

// An error fails the case. A reply that is not empty says that the outputs could not be saved,
// which is no fault of the device.
absl::StatusOr<std::string> RunOnDevice(const CaseRun& run, const Trial& trial) {
  NPUKIT_ASSIGN_OR_RETURN(const Plugin plugin, run.device.load());
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, run.entry.test->run(plugin, trial));
  if (!run.entry.test->judge) return "";
  return std::string(SaveSafetensors(OutputsPath(run), outputs).message());
}

absl::Status KeepOnlySamples(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, LoadSafetensors(path));
  const TensorMap samples = SampleResults(outputs);
  return SameBits(samples, outputs) ? absl::OkStatus() : SaveSafetensors(path, samples);
}

absl::StatusOr<Diagnosis> DiagnoseHere(const CaseRun& run, const Trial& trial,
                                       const CaseResult& result, bool has_outputs,
                                       const Reproducer& reproducer) {
  const Case& test = *run.entry.test;
  const auto repeatable = [](absl::StatusOr<TensorMap> outputs) {
    if (outputs.ok()) outputs->erase(kWallClock);
    return outputs;
  };
  Failure failure{
      .workload =
          [&](const Plugin& on) {
            return repeatable((test.run_plainly ? test.run_plainly : test.run)(on, trial));
          },
      .judge = [&](const TensorMap& outputs) { return test.judge(run.reference, trial, outputs); },
      .rules = trial.rules,
      .whole = [&](const Plugin& on) { return repeatable(test.run(on, trial)); },
      .condition = ConditionOf(result.judgement.failure),
      .problem = test.problem ? test.problem(trial) : std::nullopt,
      .is_traceable = test.is_traceable,
      .is_slow = result.seconds > kQuickSeconds};
  if (has_outputs) {
    NPUKIT_ASSIGN_OR_RETURN(failure.outputs, repeatable(LoadSafetensors(OutputsPath(run))));
  }
  NPUKIT_ASSIGN_OR_RETURN(const Plugin plugin, run.device.load());
  return Diagnose(plugin, run.reference, failure, reproducer);
}

absl::StatusOr<Diagnosis> DiagnoseInChild(const CaseRun& run, const Trial& trial,
                                          const CaseResult& result, const absl::Status& ending) {
  const Case& test = *run.entry.test;
  const Reproducer reproducer{JoinPath(run.directory, "reproducer"),
                              run.device.flags + (trial.rules.of_suite_1() ? " --suite 1" : ""),
                              JoinPath(run.destination, "reproducer")};
  const auto diagnose = [&]() -> absl::StatusOr<std::string> {
    CaseResult found;
    NPUKIT_ASSIGN_OR_RETURN(found.diagnosis,
                            DiagnoseHere(run, trial, result, ending.ok(), reproducer));
    return found.ToJson().Dump();
  };
  // A hang is not waited out twice.
  const absl::StatusOr<std::string> reply = result.seconds < absl::ToDoubleSeconds(run.limit)
                                                ? RunInChild(diagnose, 4 * run.limit)
                                                : ending;
  const absl::StatusOr<Json> json = reply.ok() ? Json::Parse(*reply) : reply.status();
  Diagnosis diagnosis =
      json.ok() ? CaseResult::FromJson(*json).diagnosis.value_or(Diagnosis()) : Diagnosis();
  if (!json.ok() && json.status() != ending)
    diagnosis.detail = absl::StrCat("The search for the cause stopped: ", json.status().message());
  if (const auto op = test.op ? test.op : OpThatStoppedRepeating(result.judgement.failure))
    diagnosis.op = NameOf(*op);
  if (!diagnosis.command.empty() || absl::StrContains(run.entry.name, "/checkpoint/"))
    return diagnosis;

  // If the device took the search down with it, its one op is the likely reason.
  const std::optional<OpProblem> problem =
      !json.ok() && test.problem ? test.problem(trial) : std::nullopt;
  if (problem) diagnosis.op = NameOf(problem->op);
  NPUKIT_ASSIGN_OR_RETURN(diagnosis.command, problem ? reproducer.Write(*problem)
                                                     : reproducer.Write(run.entry, run.run_seed));
  return diagnosis;
}

}  // namespace

DeviceUnderTest DeviceUnderTest::FromLibrary(const std::string& path,
                                             const DeviceOptions& options) {
  std::vector<std::string> settings;
  settings.reserve(options.settings.size());
  for (const auto& [key, value] : options.settings)
    settings.push_back(absl::StrCat(key, "=", value));
  return {.load = [path, options]() -> absl::StatusOr<Plugin> {
            NPUKIT_ASSIGN_OR_RETURN(const Plugin plugin, Plugin::Load(path));
            return Plugin{plugin.api, options};
          },
          .binary = path,
          .flags = SpellDevice(path, settings)};
}

absl::StatusOr<CaseResult> CaseRun::Run() const {
  const Trial trial = entry.TrialFor(run_seed, declaration);
  const absl::Time start = absl::Now();
  const absl::StatusOr<std::string> reply =
      RunInChild([&] { return RunOnDevice(*this, trial); }, limit);
  CaseResult result{.name = entry.name, .seconds = absl::ToDoubleSeconds(absl::Now() - start)};
  if (reply.ok() && !reply->empty()) return absl::FailedPreconditionError(*reply);
  NPUKIT_ASSIGN_OR_RETURN(result.judgement, reply.ok()
                                                ? JudgeOutputs(reference, entry, trial, directory)
                                                : FailureOf(reply.status()));
  result.outcome = result.judgement.passed() ? Outcome::kPass : Outcome::kFail;
  if (!result.judgement.passed()) {
    NPUKIT_ASSIGN_OR_RETURN(result.diagnosis,
                            DiagnoseInChild(*this, trial, result, reply.status()));
  } else if (entry.test->stores_samples) {
    NPUKIT_RETURN_IF_ERROR(KeepOnlySamples(OutputsPath(*this)));
  }
  return result;
}

}  // namespace npukit::conformance
