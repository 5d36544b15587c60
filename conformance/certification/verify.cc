#include "conformance/certification/verify.h"

#include <algorithm>
#include <span>
#include <utility>

#include "conformance/certification/certificate.h"
#include "conformance/certification/result_folder.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"

namespace npukit::conformance {
namespace {

absl::Status Rejudge(const std::string& folder, const Plugin& reference,
                     std::span<const SuiteEntry> entries, Results& results) {
  NPUKIT_ASSIGN_OR_RETURN(const Declaration declaration, results.identity.Declared());
  for (const SuiteEntry& entry : entries) {
    CaseResult& result = *std::ranges::find(results.cases, entry.name, &CaseResult::name);
    // From suite 2 on, a waiver depends on how large the error is.
    const bool may_be_waived = result.outcome == Outcome::kFail && entry.suite > 1;
    if (result.outcome != Outcome::kPass && !may_be_waived) continue;
    NPUKIT_ASSIGN_OR_RETURN(
        Judgement judgement,
        JudgeOutputs(reference, entry, entry.TrialFor(results.identity.Seed(), declaration),
                     CaseDirectory(folder, result.name)));
    if (may_be_waived) {
      result.judgement.ratio = judgement.ratio;
      continue;
    }
    // These decide nothing, and their last digits depend on the host.
    judgement.agreement = result.judgement.agreement;
    judgement.speed = result.judgement.speed;
    result.judgement = std::move(judgement);
    if (!result.judgement.passed()) result.outcome = Outcome::kFail;
  }
  return absl::OkStatus();
}

// Adds the entries of the certificate's checkpoints that the verifier has.
void MatchCheckpoints(const RunIdentity& identity, std::span<const CertifiedCheckpoint> known,
                      std::vector<SuiteEntry>& entries, Verification& verification) {
  const auto hashes = [](const Json& checkpoint) { return checkpoint["sha256"]; };
  for (const CertifiedCheckpoint& checkpoint : known) {
    if (std::ranges::none_of(identity.checkpoints, [&](const Json& stated) {
          return hashes(stated) == hashes(checkpoint.identity);
        })) {
      verification.problems.push_back(
          absl::StrCat("no checkpoint on the certificate has the files of ",
                       checkpoint.identity["model"].as_string()));
    }
  }
  for (size_t i = 0; i < identity.checkpoints.size(); ++i) {
    const auto found = std::ranges::find_if(known, [&](const auto& each) {
      return hashes(each.identity) == hashes(identity.checkpoints[i]);
    });
    if (found == known.end()) {
      verification.unjudged.push_back(identity.checkpoints[i]["model"].as_string());
      continue;
    }
    for (const std::string& profile : identity.precisions)
      entries.push_back(EntryOf(*found, i, profile, identity.suite_version));
  }
}

// Suite 1 alone gained optional features from one release to the next. A certificate from before
// then says nothing of them, and counts fewer cases as not claimed.
bool MayPredateFeatures(const Suite& suite) { return suite.version() == 1; }

bool Agrees(const Json& stated, Json found, const Suite& suite) {
  if (!MayPredateFeatures(suite)) return found == stated;
  Json claims;
  for (const std::string& feature : stated["claims"].keys()) {
    claims.Set(feature, found["claims"][feature]);
  }
  const std::string_view skipped = NameOf(Outcome::kNotClaimed);
  if (claims.size() < found["claims"].size()) {
    Json counts = found["counts"];
    counts.Set(skipped, stated["counts"][skipped]);
    found.Set("counts", counts);
  }
  found.Set("claims", claims);
  return found == stated;
}

}  // namespace

absl::StatusOr<Judgement> JudgeOutputs(const Plugin& reference, const SuiteEntry& entry,
                                       const Trial& trial, const std::string& directory) {
  if (!entry.test->judge) return Judgement{};
  const absl::StatusOr<TensorMap> outputs = LoadSafetensors(JoinPath(directory, kCaseOutputsFile));
  if (!outputs.ok()) return Judgement{std::string(outputs.status().message())};
  return entry.test->judge(reference, trial, *outputs);
}

absl::StatusOr<Verification> VerifyResults(const std::string& folder, const Plugin& reference,
                                           const Expectations& expected) {
  const absl::StatusOr<Json> statement = ReadStatement(folder);
  if (absl::IsDataLoss(statement.status())) {
    return Verification{{std::string(statement.status().message())}};
  }
  NPUKIT_RETURN_IF_ERROR(statement.status());
  Verification verification{.statement = *statement};
  const auto report = [&](const auto&... parts) {
    verification.problems.push_back(absl::StrCat(parts...));
  };
  const auto insist = [&](const char* what, const Json& found,
                          const std::optional<std::string>& wanted) {
    if (!wanted || found == Json(*wanted)) return;
    report("the ", what, " is ", found.Dump(), ", not \"", *wanted, "\"");
  };
  const Json& run = (*statement)["run"];
  RunIdentity identity = RunIdentity::FromJson(run);
  insist("signer", (*statement)["signer"], expected.signer);
  insist("challenge", run["challenge"], expected.challenge);
  insist("plug-in's SHA-256", run["plugin_sha256"], expected.plugin_sha256);
  insist("seed", run["seed"], identity.ToJson()["seed"].as_string());

  const Json& summary = (*statement)["summary"];
  NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, SuiteOf(identity));
  if (MayPredateFeatures(*suite)) {
    std::erase_if(identity.features,
                  [&](const std::string& feature) { return !summary["claims"].contains(feature); });
  }
  NPUKIT_ASSIGN_OR_RETURN(Results results, LoadResults(folder, identity));
  NPUKIT_ASSIGN_OR_RETURN(auto entries, suite->List(identity.precisions));
  MatchCheckpoints(identity, expected.checkpoints, entries, verification);
  NPUKIT_RETURN_IF_ERROR(Rejudge(folder, reference, entries, results));
  NPUKIT_ASSIGN_OR_RETURN(
      const auto waivers,
      ParseWaivers(summary["waivers"], JoinPath(folder, kCertificateFile), *suite));
  results.Waive(waivers, expected.today);
  for (const Waiver& waiver : waivers) {
    if (expected.today <= waiver.expires) continue;
    report("the waiver of ", waiver.name, " expired on ", absl::FormatCivilTime(waiver.expires));
  }
  for (const CaseResult& result : results.cases) {
    if (result.outcome == Outcome::kFail) report(result.name, " fails: ", result.judgement.failure);
  }
  for (const CaseResult& result : results.cases) {
    if (result.outcome == Outcome::kNotRun) report(result.name, " is missing");
  }
  if (verification.problems.empty() && !Agrees(summary, results.Summary(), *suite)) {
    report("the certificate's summary is not that of its cases, which is ",
           results.Summary().Dump());
  }
  return verification;
}

}  // namespace npukit::conformance
