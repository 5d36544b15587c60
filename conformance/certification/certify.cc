#include "conformance/certification/certify.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "conformance/certification/child_process.h"
#include "conformance/certification/result_folder.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

constexpr int kLongCaseFactor = 5;

// Runs in a child process. Gives the part of the run's identity that the device knows, as JSON.
absl::StatusOr<std::string> QueryDevice(const DeviceUnderTest& target, const Suite& suite,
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
  if (suite.version() > 1) {
    NPUKIT_RETURN_IF_ERROR(Declaration::Of(info).status());
    identity.device.Set("driver_version", info.driver_version);
    identity.device.Set("firmware_version", info.firmware_version);
    identity.device.Set("memory_bytes", info.memory_bytes);
    identity.device.Set("limits", info.limits);
    identity.device.Set("numerics", info.numerics);
  }
  return identity.ToJson().Dump();
}

absl::StatusOr<RunIdentity> Identify(const DeviceUnderTest& device, const Suite& suite,
                                     const CertifyOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(
      const std::string reply,
      RunInChild([&] { return QueryDevice(device, suite, options); }, options.case_time_limit));
  NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Parse(reply));
  RunIdentity identity = RunIdentity::FromJson(json);
  identity.suite_version = suite.version();
  identity.suite_digest = suite.digest();
  for (const CertifiedCheckpoint& checkpoint : options.checkpoints)
    identity.checkpoints.push_back(checkpoint.identity);
  NPUKIT_ASSIGN_OR_RETURN(identity.plugin_sha256, Sha256OfFile(device.binary));
  return identity;
}

absl::StatusOr<Results> IssueAndCommit(const ResultFolder& output, const RunIdentity& identity,
                                       const Issuer& issuer) {
  NPUKIT_ASSIGN_OR_RETURN(Results results, IssueCertificate(output.draft(), identity, issuer));
  NPUKIT_RETURN_IF_ERROR(output.Commit());
  return results;
}

}  // namespace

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
  NPUKIT_ASSIGN_OR_RETURN(auto picked, suite->List(options.precisions, options.filter));
  if (suite->version() == 1 && !options.checkpoints.empty())
    return InvalidArgument("a certificate of suite 1 cannot hold checkpoints");
  for (const std::string& profile : options.precisions) {
    for (size_t i = 0; i < options.checkpoints.size(); ++i)
      picked.push_back(EntryOf(options.checkpoints[i], i, profile, suite->version()));
  }
  NPUKIT_ASSIGN_OR_RETURN(const RunIdentity identity, Identify(device, *suite, options));
  NPUKIT_ASSIGN_OR_RETURN(const Declaration declaration, identity.Declared());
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
    const CaseRun run{
        .device = device,
        .reference = reference,
        .entry = entry,
        .declaration = declaration,
        .run_seed = identity.Seed(),
        .directory = directory,
        .destination = CaseDirectory(folder, entry.name),
        .limit = options.case_time_limit * (entry.test->is_long ? kLongCaseFactor : 1)};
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
