// An input is a result folder whose certificate is just its statement. The digests are filled in,
// as a forger would, and the folder is verified, described and merged.
#include "conformance/certification/certify.h"
#include "conformance/certification/reports.h"
#include "conformance/certification/result_folder.h"
#include "conformance/certification/verify.h"
#include "conformance/reference/testing.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

using namespace conformance;  // NOLINT(google-build-using-namespace)

constexpr char kStatement[] = "statement.json";
constexpr absl::CivilDay kToday(2030, 1, 1);
constexpr size_t kLargestSeed = 24 << 10;

Json StatementOf(const RunIdentity& identity, const std::string& waived) {
  Results results{.identity = identity,
                  .optional_features = SuiteOf(identity).value()->optional_features(),
                  .waivers = {{waived, "why", kToday}}};
  return Json::Object({{"format", kCertificateFormat},
                       {"signer", Json()},
                       {"run", identity.ToJson()},
                       {"summary", results.Summary()}});
}

absl::Status Seal(Files& files) {
  const auto given = files.extract(kStatement);
  if (!given) return absl::OkStatus();
  NPUKIT_ASSIGN_OR_RETURN(Json statement, Json::Parse(given.mapped()));
  Json digests = statement["files"];
  for (auto& [path, contents] : files) {
    if (path.ends_with(kCaseOutputsFile)) contents = FromEditableSafetensors(contents);
    digests.Set(path, Sha256(contents));
  }
  statement.Set("files", digests);
  const Json certificate = Json::Object({{"statement", statement},
                                         {"sha256", Sha256(statement.Dump())},
                                         {"signature", statement["signature"]}});
  files[std::string(kCertificateFile)] = certificate.Dump(2) + "\n";
  return absl::OkStatus();
}

}  // namespace

// A seed has one case, which the reference device has run.
Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"conformance/certification"}, .quick_runs = 500};
  const Suite& newest = *FindSuite(kNewestSuite).value();
  const RunIdentity identity{.suite_version = newest.version(),
                             .suite_digest = newest.digest(),
                             .device = Json::Object({{"name", "<seed>"}}),
                             .plugin_sha256 = "ab",
                             .challenge = "c",
                             .precisions = {"fp32"},
                             .features = {"lora"}};
  const std::vector<SuiteEntry> suite =
      newest
          .List(identity.precisions,
                "op/linear,op/gather,op/rope,op/*attention,state,model/seq2seq")
          .value();
  for (size_t i = 0; i < suite.size(); ++i) {
    const SuiteEntry& entry = suite[i];
    if (!entry.test->judge || (entry.test->problem && i % 4 != 0)) continue;
    const std::string saved = JoinPath(WriteFolder({}), kCaseOutputsFile);
    const auto outputs = entry.test->run(Reference(), entry.TrialFor(identity.Seed()));
    if (!outputs.ok() || !SaveSafetensors(saved, *outputs).ok()) continue;
    const CaseResult result{.name = entry.name,
                            .outcome = i % 5 == 0 ? Outcome::kFail : Outcome::kPass,
                            .judgement = {"wrong", 0.5, {0.25, 1}, {1, 2}, {{0.5, 1, 1}}},
                            .diagnosis = {{"op", "detail", "command"}}};
    const std::string directory = CaseDirectory("", entry.name);
    std::string seed =
        Pack({{kStatement, StatementOf(identity, entry.name).Dump()},
              {JoinPath(directory, kCaseResultFile), result.ToJson().Dump()},
              {JoinPath(directory, kCaseOutputsFile), ToEditableSafetensors(ReadSeed(saved))}});
    if (seed.size() <= kLargestSeed) corpus.seeds.push_back(std::move(seed));
  }
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  Files files = Unpack(input);
  NPUKIT_RETURN_IF_ERROR(Seal(files));
  Files nested;
  for (const auto& [path, contents] : files) nested["shard/" + path] = contents;
  const std::string top = WriteFolder(nested);
  const std::string folder = JoinPath(top, "shard");
  NPUKIT_ASSIGN_OR_RETURN(const Verification verification,
                          VerifyResults(folder, Reference(), {.challenge = "c", .today = kToday}));
  const Json& statement = verification.statement;
  if (!statement.is_null()) DescribeSummary(statement["run"], statement["summary"]);
  return Merge(std::array{folder}, JoinPath(top, "merged"), {.today = kToday}).status();
}

}  // namespace npukit::fuzzing
