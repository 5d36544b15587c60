#include "conformance/certification/certify.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "conformance/certification/child_process.h"
#include "conformance/certification/diagnosis.h"
#include "conformance/certification/result_folder.h"
#include "conformance/certification/verify.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"

namespace npukit::conformance {
namespace {

// Runs in a child process. Gives the part of the run's identity that the device knows, as JSON.
absl::StatusOr<std::string> QueryDevice(const DeviceUnderTest& target,
                                        const CertifyOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(const Plugin plugin, target.load());
  NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenChips(plugin, 1));
  const DeviceInfo& info = device.info();
  for (const std::string& precision : options.precisions) {
    if (std::ranges::count(info.precisions, precision) > 0) continue;
    return Unsupported("device ", info.name, " does not declare ", precision,
                       "; it declares: ", absl::StrJoin(info.precisions, ", "));
  }
  Json settings = Json::Object();
  for (const auto& [key, value] : plugin.options.settings) settings.Set(key, value);
  RunIdentity identity{.device = Json::Object({{"name", info.name},
                                               {"vendor", info.vendor},
                                               {"version", info.version},
                                               {"fingerprint", info.fingerprint},
                                               {"settings", settings}}),
                       .challenge = options.challenge,
                       .precisions = options.precisions,
                       .features = info.features};
  return identity.ToJson().Dump();
}

absl::StatusOr<RunIdentity> Identify(const DeviceUnderTest& device, const Suite& suite,
                                     const CertifyOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(
      const std::string reply,
      RunInChild([&] { return QueryDevice(device, options); }, options.case_time_limit));
  NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Parse(reply));
  RunIdentity identity = RunIdentity::FromJson(json);
  identity.suite_version = suite.version();
  identity.suite_digest = suite.digest();
  NPUKIT_ASSIGN_OR_RETURN(identity.plugin_sha256, Sha256OfFile(device.binary));
  return identity;
}

struct CaseRun {
  const DeviceUnderTest& device;
  const Plugin& reference;
  const SuiteEntry& entry;
  Trial trial;
  std::string directory;
  std::string destination;  // Of the directory, once the run is over.
  absl::Duration limit;

  absl::StatusOr<CaseResult> Run() const {
    const absl::Time start = absl::Now();
    // An error from the child fails the case. A reply that is not empty says that the outputs could
    // not be saved: that is no fault of the device, so it stops the run instead.
    const absl::StatusOr<std::string> reply = RunInChild([&] { return RunOnDevice(); }, limit);
    CaseResult result{.name = entry.name, .seconds = absl::ToDoubleSeconds(absl::Now() - start)};
    if (reply.ok()) {
      if (!reply->empty()) return absl::FailedPreconditionError(*reply);
      NPUKIT_ASSIGN_OR_RETURN(result.judgement, JudgeOutputs(reference, entry, trial, directory));
    } else {
      const std::string_view message = reply.status().message();
      result.judgement.failure = message.empty() ? "the device failed without a message" : message;
    }
    result.outcome = result.judgement.passed() ? Outcome::kPass : Outcome::kFail;
    if (result.judgement.passed()) return result;
    const Reproducer reproducer{JoinPath(directory, "reproducer"), device.flags,
                                JoinPath(destination, "reproducer")};
    if (entry.test->problem) {
      NPUKIT_ASSIGN_OR_RETURN(result.diagnosis, reproducer.Write(entry.test->problem(trial)));
    } else if (reply.ok()) {
      result.diagnosis = DiagnoseInChild(reproducer);
    }
    return result;
  }

  absl::StatusOr<std::string> RunOnDevice() const {
    NPUKIT_ASSIGN_OR_RETURN(const Plugin plugin, device.load());
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, entry.test->run(plugin, trial));
    if (!entry.test->judge) return "";
    return std::string(SaveSafetensors(JoinPath(directory, kCaseOutputsFile), outputs).message());
  }

  Diagnosis DiagnoseInChild(const Reproducer& reproducer) const {
    const absl::StatusOr<std::string> reply = RunInChild(
        [&]() -> absl::StatusOr<std::string> {
          NPUKIT_ASSIGN_OR_RETURN(const Plugin plugin, device.load());
          const Workload workload = [&](const Plugin& on) { return entry.test->run(on, trial); };
          CaseResult found;
          NPUKIT_ASSIGN_OR_RETURN(found.diagnosis,
                                  Diagnose(plugin, reference, workload, reproducer));
          return found.ToJson().Dump();
        },
        limit);
    const absl::StatusOr<Json> json = reply.ok() ? Json::Parse(*reply) : reply.status();
    if (json.ok()) return CaseResult::FromJson(*json).diagnosis.value_or(Diagnosis{});
    return {.detail =
                absl::StrCat("The search for the first op stopped: ", json.status().message())};
  }
};

absl::StatusOr<Results> IssueAndCommit(const ResultFolder& output, const RunIdentity& identity,
                                       const Issuer& issuer) {
  NPUKIT_ASSIGN_OR_RETURN(Results results, IssueCertificate(output.draft(), identity, issuer));
  NPUKIT_RETURN_IF_ERROR(output.Commit());
  return results;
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

absl::StatusOr<const Suite*> SuiteToRun(const std::string& folder, const CertifyOptions& options) {
  if (options.suite) return FindSuite(*options.suite);
  const std::optional<RunIdentity> earlier = options.resume ? RunToResume(folder) : std::nullopt;
  if (!earlier) return FindSuite(kNewestSuite);
  return WithContext(SuiteOf(*earlier), absl::StrCat("cannot resume ", folder));
}

absl::StatusOr<const Suite*> SuiteOfResult(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Json statement, ReadStatement(folder));
  return SuiteOf(RunIdentity::FromJson(statement["run"]));
}

absl::StatusOr<Results> Certify(const DeviceUnderTest& device, const Plugin& reference,
                                const std::string& folder, const CertifyOptions& options) {
  if (options.shard < 0 || options.shard >= options.shards) {
    return InvalidArgument("there is no shard ", options.shard + 1, " of ", options.shards);
  }
  NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, SuiteToRun(folder, options));
  NPUKIT_ASSIGN_OR_RETURN(const auto picked, suite->List(options.precisions, options.filter));
  NPUKIT_ASSIGN_OR_RETURN(const RunIdentity identity, Identify(device, *suite, options));
  using enum ResultFolder::Earlier;
  NPUKIT_ASSIGN_OR_RETURN(const auto output,
                          ResultFolder::Open(folder, identity, options.resume ? kKeep : kDiscard));
  NPUKIT_ASSIGN_OR_RETURN(const Results earlier, LoadResults(output->draft(), identity));
  std::vector<SuiteEntry> pending;
  for (size_t i = options.shard; i < picked.size(); i += options.shards) {
    const auto known = std::ranges::find(earlier.cases, picked[i].name, &CaseResult::name);
    if (known->outcome == Outcome::kNotRun) pending.push_back(picked[i]);
  }
  int64_t done = 0;
  for (const SuiteEntry& entry : pending) {
    NPUKIT_ASSIGN_OR_RETURN(const std::string directory, output->StartCase(entry.name));
    const CaseRun run{.device = device,
                      .reference = reference,
                      .entry = entry,
                      .trial = entry.TrialFor(identity.Seed()),
                      .directory = directory,
                      .destination = CaseDirectory(folder, entry.name),
                      .limit = options.case_time_limit};
    NPUKIT_ASSIGN_OR_RETURN(const CaseResult result, WithContext(run.Run(), entry.name));
    NPUKIT_RETURN_IF_ERROR(output->FinishCase(result));
    if (options.on_result) options.on_result(result, ++done, std::ssize(pending));
    if (options.stop_at_failure && result.outcome == Outcome::kFail) break;
  }
  if (Sha256OfFile(device.binary).value_or("") != identity.plugin_sha256) {
    return absl::FailedPreconditionError(absl::StrCat(device.binary, " changed during the run"));
  }
  return IssueAndCommit(*output, identity, options.issuer);
}

absl::StatusOr<Results> Merge(std::span<const std::string> shards, const std::string& folder,
                              const Issuer& issuer) {
  if (shards.empty()) return InvalidArgument("name the result folders to merge");
  Json run;
  std::map<std::string, std::string> sources;
  for (const std::string& shard : shards) {
    if (std::error_code absent; std::filesystem::equivalent(shard, folder, absent)) {
      return InvalidArgument(folder, " is one of the shards; merge into another folder");
    }
    NPUKIT_ASSIGN_OR_RETURN(const Json statement, ReadStatement(shard));
    if (run.is_null()) run = statement["run"];
    NPUKIT_RETURN_IF_ERROR(WithContext(CheckSameRun(statement["run"], run),
                                       absl::StrCat("cannot merge ", shard, " with ", shards[0])));
    NPUKIT_ASSIGN_OR_RETURN(const Results results, LoadResults(shard, RunIdentity::FromJson(run)));
    for (const CaseResult& result : results.cases) {
      // Where shards overlap, a failure stands.
      if (result.outcome == Outcome::kFail) sources[result.name] = shard;
      if (result.outcome == Outcome::kPass) sources.try_emplace(result.name, shard);
    }
  }
  const RunIdentity identity = RunIdentity::FromJson(run);
  NPUKIT_ASSIGN_OR_RETURN(const auto output,
                          ResultFolder::Open(folder, identity, ResultFolder::Earlier::kDiscard));
  for (const auto& [name, shard] : sources) NPUKIT_RETURN_IF_ERROR(output->CopyCase(shard, name));
  return IssueAndCommit(*output, identity, issuer);
}

}  // namespace npukit::conformance
