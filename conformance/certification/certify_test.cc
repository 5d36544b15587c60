#include "conformance/certification/certify.h"

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "conformance/certification/reproducer.h"
#include "conformance/certification/result_folder.h"
#include "conformance/certification/verify.h"
#include "conformance/reference/testing.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"

namespace npukit::conformance {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

constexpr char kExample[] = "conformance/example/libexample.so";
constexpr char kCase[] = "fp32/op/linear/ragged";

// The first test vector of RFC 8032, whose secret is public.
constexpr char kSeedBase64[] = "MC4CAQAwBQYDK2VwBCIEIJ1hsZ3v/VpguoRK9JLsLMREScVpezJpGXA7rAMcrn9g";
constexpr char kPublicKey[] = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";

absl::StatusOr<Results> RunVariant(const std::string& variant, const std::string& folder,
                                   const CertifyOptions& options) {
  return Certify(DeviceUnderTest::FromLibrary("conformance/test_devices/libtest_devices.so",
                                              {.settings = {{"variant", variant}}}),
                 Reference(), folder, options);
}

std::string Problems(const std::string& folder, const Expectations& expected = {}) {
  const absl::StatusOr<Verification> verification = VerifyResults(folder, Reference(), expected);
  return verification.ok() ? absl::StrJoin(verification->problems, "\n")
                           : verification.status().ToString();
}

std::string Contents(const std::string& path) { return ReadFile(path, 1 << 24).value_or(""); }

std::string FileWith(const std::string& contents) {
  const std::string path = JoinPath(MakeScratchDirectory(), "file");
  std::ofstream(path) << contents;
  return path;
}

// Replaces one member of a certificate's statement, and leaves it intact but unsigned.
void Restate(const std::string& folder, std::string_view key, const Json& value) {
  const std::string path = JoinPath(folder, kCertificateFile);
  Json statement = (*Json::Load(path))["statement"];
  statement.Set("signer", Json());
  statement.Set(key, value);
  const Json certificate = Json::Object(
      {{"statement", statement}, {"sha256", Sha256(statement.Dump())}, {"signature", Json()}});
  ASSERT_OK(WriteFile(path, certificate.Dump(2) + "\n"));
}

SigningKey TestKey() {
  return *SigningKey::Load(FileWith(absl::StrCat("-----BEGIN PRIVATE", " KEY-----\r\n", kSeedBase64,
                                                 "\r\n-----END PRIVATE KEY-----\r\n")));
}

TEST(SigningTest, AgreesWithRfc8032) {
  EXPECT_EQ(TestKey().PublicKey(), kPublicKey);
  EXPECT_THAT(TestKey().Sign(""), testing::StartsWith("e5564300c360ac729086e2cc806e828a"));
  EXPECT_TRUE(IsSignedBy(kPublicKey, "a", TestKey().Sign("a")));
  EXPECT_FALSE(IsSignedBy(kPublicKey, "b", TestKey().Sign("a")));
  EXPECT_ERROR(SigningKey::Load(FileWith("secret")), "openssl genpkey");
  EXPECT_EQ(*LoadPublicKey(FileWith("-----BEGIN PUBLIC KEY-----\n"
                                    "MCowBQYDK2VwAyEA11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=\n"
                                    "-----END PUBLIC KEY-----\n")),
            kPublicKey);
}

// The example device's whole fp32 profile of suite 1, run in two shards, merged and signed.
class CertificateTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    for (int shard = 0; shard < 2; ++shard) {
      shards.push_back(MakeScratchDirectory());
      ASSERT_OK(Certify(
          DeviceUnderTest::FromLibrary(kExample), Reference(), shards.back(),
          {.suite = 1, .precisions = {"fp32"}, .challenge = "c", .shard = shard, .shards = 2}));
    }
  }

  void SetUp() override {
    ASSERT_OK_AND_ASSIGN(results, Merge(shards, folder, {.key = TestKey()}));
  }

  static inline std::vector<std::string> shards;
  std::string folder = MakeScratchDirectory();
  Results results;
};

TEST_F(CertificateTest, VerifiesWithoutTheDevice) {
  EXPECT_EQ(results.Verdict(), "pass");
  EXPECT_EQ(results.Summary()["claims"]["w4a16"].as_string(), "not claimed");
  EXPECT_GT(results.Count(Outcome::kNotClaimed), 0);
  EXPECT_EQ(Problems(folder, {kPublicKey, "c", *Sha256OfFile(kExample)}), "");
  EXPECT_THAT(Problems(shards[0], {"aa", "other", "bb"}),
              AllOf(HasSubstr("signer is null"), HasSubstr("challenge is \"c\""),
                    HasSubstr("SHA-256"), HasSubstr("is missing")));
}

TEST_F(CertificateTest, NoticesEveryEdit) {
  const std::string outputs = JoinPath(CaseDirectory(folder, kCase), kCaseOutputsFile);
  const std::string certificate = JoinPath(folder, kCertificateFile);
  for (const std::string& path : {outputs, certificate, JoinPath(folder, kReportFile)}) {
    const std::string original = Contents(path);
    ASSERT_OK(WriteFile(path, original + " "));
    EXPECT_EQ(Problems(folder), path + " was changed");
    ASSERT_OK(WriteFile(path, original));
  }
  fs::rename(outputs, outputs + ".old");
  EXPECT_THAT(Problems(folder), HasSubstr("is not on the certificate"));
  fs::remove(outputs + ".old");
  EXPECT_EQ(Problems(folder), outputs + " is missing");

  // An edit whose digest is brought up to date still lacks the signature.
  const std::string edited = absl::StrReplaceAll(Contents(certificate), {{"example", "another"}});
  const Json json = *Json::Parse(edited);
  ASSERT_OK(WriteFile(
      certificate, absl::StrReplaceAll(
                       edited, {{json["sha256"].as_string(), Sha256(json["statement"].Dump())}})));
  EXPECT_THAT(Problems(folder), HasSubstr("signature"));
}

TEST_F(CertificateTest, ALinkCannotBringInAFolderFromOutside) {
  const std::string link = JoinPath(CaseDirectory(folder, kCase), "link");
  fs::create_directory_symlink(fs::path(FileWith("private")).parent_path(), link);
  EXPECT_EQ(Problems(folder), link + " is not on the certificate");
  EXPECT_ERROR(Merge(std::vector{folder}, MakeScratchDirectory(), {}), "not on the certificate");
}

TEST_F(CertificateTest, RecomputesWhatAFreshCertificateClaims) {
  const std::string path = JoinPath(CaseDirectory(folder, kCase), kCaseOutputsFile);
  ASSERT_OK(SaveSafetensors(path, {{"y", Tensor::Zeros(LoadSafetensors(path)->at("y").type())}}));
  ASSERT_OK_AND_ASSIGN(const Results reissued, IssueCertificate(folder, results.identity, {}));
  EXPECT_EQ(reissued.Verdict(), "pass");
  EXPECT_THAT(Problems(folder), testing::StartsWith(absl::StrCat(kCase, " fails")));
}

TEST_F(CertificateTest, MayPredateSomeFeaturesOfSuite1) {
  // As a release that knew one feature would have summed up the same cases.
  Results earlier = results;
  std::erase_if(earlier.cases, [](const CaseResult& result) {
    return result.outcome == Outcome::kNotClaimed && result.name.find("lora") == std::string::npos;
  });
  Json summary = earlier.Summary();
  summary.Set("claims", Json::Object({{"lora", "not claimed"}}));
  Restate(folder, "summary", summary);
  EXPECT_EQ(Problems(folder), "");
  summary.Set("claims", Json::Object({{"lora", "claimed"}}));
  Restate(folder, "summary", summary);
  EXPECT_THAT(Problems(folder), HasSubstr("summary is not that of its cases"));
}

TEST(CertifyTest, AKillOrAFullDiskLeavesTheEarlierResult) {
  const std::string parent = MakeScratchDirectory();
  const std::string folder = JoinPath(parent, "out");
  ASSERT_OK(RunVariant("fused", folder, {.filter = "op/rope/ragged"}));
  ASSERT_OK_AND_ASSIGN(const Json earlier, ReadStatement(folder));

  CertifyOptions next{.challenge = "next", .filter = "abi/buffers"};
  const auto fill_disk = [&] {
    // Room for a case's result, and not for the report.
    const rlimit limit{2000, 2000};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    _exit(StatusMentions(RunVariant("fused", folder, next).status(), "cannot write") ? 0 : 1);
  };
  EXPECT_EXIT(fill_disk(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(ReadStatement(folder).value_or(Json()), earlier);

  next.on_result = [](const CaseResult&, int64_t, int64_t) { std::raise(SIGKILL); };
  EXPECT_EXIT(RunVariant("fused", folder, next).IgnoreError(), testing::KilledBySignal(SIGKILL),
              "");
  EXPECT_EQ(ReadStatement(folder).value_or(Json()), earlier);

  int64_t ran = 0;
  next.resume = true;
  next.on_result = [&](const CaseResult&, int64_t, int64_t) { ++ran; };
  ASSERT_OK_AND_ASSIGN(const Results resumed, RunVariant("fused", folder, next));
  EXPECT_EQ(resumed.Count(Outcome::kPass), ran + 1);
  EXPECT_EQ(ReadStatement(folder).value_or(Json())["run"]["challenge"], Json("next"));
  EXPECT_THAT(*ListDirectory(parent), testing::ElementsAre("out"));
}

TEST(CertifyTest, StoredAnswersDoNotServeAnotherChallengeOrPlugin) {
  const std::string folder = MakeScratchDirectory();
  ASSERT_OK_AND_ASSIGN(const Results results,
                       RunVariant("fused", folder, {.filter = "op/rope/ragged"}));
  EXPECT_EQ(results.Verdict(), "incomplete");
  EXPECT_THAT(Problems(folder), Not(HasSubstr("fails")));
  for (const auto field : {&RunIdentity::challenge, &RunIdentity::plugin_sha256}) {
    RunIdentity other = results.identity;
    other.*field += "0";
    ASSERT_OK(IssueCertificate(folder, other, {}));
    EXPECT_THAT(Problems(folder), HasSubstr("op/rope/ragged fails"));
  }
}

TEST(CertifyTest, GoesOnAfterACrashAnExitOrAHang) {
  for (const auto& [variant, message] : {std::pair{"crash", "crashed with signal 11"},
                                         {"exit", "exit status 0"},
                                         {"hang", "time limit of 5s"}}) {
    std::vector<CaseResult> seen;
    ASSERT_OK(RunVariant(variant, MakeScratchDirectory(),
                         {.filter = "op/softmax/ragged,op/rms_norm/ragged",
                          .case_time_limit = absl::Seconds(5),
                          .on_result = [&](const CaseResult& result, int64_t, int64_t) {
                            seen.push_back(result);
                          }}));
    ASSERT_EQ(seen.size(), 2);
    EXPECT_THAT(seen[0].judgement.failure, HasSubstr(message));
    EXPECT_THAT(seen[0].diagnosis->command, HasSubstr("npukit replay "));
    EXPECT_EQ(seen[1].outcome, Outcome::kPass);
  }
}

TEST(CertifyTest, ResumesAndMergesOnlyTheSameRun) {
  const std::string folder = MakeScratchDirectory();
  ASSERT_OK(RunVariant("fused", folder, {.filter = "op/rope/ragged"}));
  int64_t ran = 0;
  ASSERT_OK_AND_ASSIGN(
      const Results resumed,
      RunVariant("fused", folder,
                 {.filter = "op/rope",
                  .resume = true,
                  .on_result = [&](const CaseResult&, int64_t, int64_t) { ++ran; }}));
  EXPECT_EQ(resumed.Count(Outcome::kPass), ran + 1);
  EXPECT_ERROR(RunVariant("fused", folder, {.challenge = "new", .resume = true}),
               "its challenge is");

  const std::vector<std::string> shards = {folder, MakeScratchDirectory()};
  ASSERT_OK(RunVariant("split_k", shards[1], {.filter = "op/rope/ragged"}));
  EXPECT_ERROR(Merge(shards, MakeScratchDirectory(), {}), "its device is");
  EXPECT_ERROR(Merge(shards, folder, {}), "one of the shards");
  EXPECT_EQ(RunVariant("fused", folder, {.filter = "op/rope/ragged"})->Count(Outcome::kPass), 1);
}

TEST(CertifyTest, ResumesAndMergesByTheVersionOfTheResult) {
  const std::vector<std::string> shards = {MakeScratchDirectory(), MakeScratchDirectory()};
  ASSERT_OK(RunVariant("fused", shards[0], {.suite = 1, .filter = "op/rope/ragged"}));
  ASSERT_OK_AND_ASSIGN(
      const Results resumed,
      RunVariant("fused", shards[0], {.filter = "op/softmax/ragged", .resume = true}));
  EXPECT_EQ(resumed.identity.suite_version, 1);
  EXPECT_EQ(resumed.Count(Outcome::kPass), 2);
  EXPECT_ERROR(RunVariant("fused", shards[0], {.suite = 2, .resume = true}),
               "its suite_version is 1, not 2");
  EXPECT_EQ(Merge(std::array{shards[0]}, MakeScratchDirectory(), {})->identity.suite_version, 1);
  ASSERT_OK(RunVariant("fused", shards[1], {.suite = 2, .filter = "op/rope/ragged"}));
  EXPECT_ERROR(Merge(shards, MakeScratchDirectory(), {}), "its suite_version is 2, not 1");
}

TEST(CertifyTest, Suite1ClaimsOnlyItsOwnFeatures) {
  const RunIdentity identity{
      .suite_version = 1, .precisions = {"bf16"}, .features = {"lora", "teleportation"}};
  const std::string folder = MakeScratchDirectory();
  ASSERT_OK_AND_ASSIGN(const Results results, IssueCertificate(folder, identity, {}));
  const Json claims = results.Summary()["claims"];
  EXPECT_EQ(claims.size(), 12);
  EXPECT_EQ(claims["lora"], Json("claimed"));
  EXPECT_FALSE(identity.ToJson().contains("suite_digest"));
  EXPECT_THAT(Contents(JoinPath(folder, kReportFile)), Not(HasSubstr("teleportation")));
}

TEST(CertifyTest, RefusesByNameAResultOfASuiteThatItLacks) {
  const std::string folder = MakeScratchDirectory();
  ASSERT_OK_AND_ASSIGN(const Results results,
                       RunVariant("fused", folder, {.filter = "op/rope/ragged"}));
  const auto expect_refusal = [&](const RunIdentity& identity, const std::string& cause) {
    Restate(folder, "run", identity.ToJson());
    ASSERT_OK(WriteFile(JoinPath(folder, "run.json"), identity.ToJson().Dump()));
    EXPECT_ERROR(VerifyResults(folder, Reference(), {}), cause);
    EXPECT_ERROR(Merge(std::array{folder}, MakeScratchDirectory(), {}), cause);
    EXPECT_ERROR(RunVariant("fused", folder, {.resume = true}), cause);
  };
  RunIdentity other = results.identity;
  for (const char* digest : {"0123456789abcdef", ""}) {
    other.suite_digest = digest;
    expect_refusal(other, absl::StrCat("an unreleased state of suite version ", kNewestSuite));
  }
  other.suite_version = 99;
  expect_refusal(other, "no suite version 99");
}

TEST(CertifyTest, WaiversExcuseOneCaseUntilTheyExpire) {
  const auto parse = [](const std::string& name, const std::string& reason,
                        const std::string& day) {
    return ParseWaivers(
        Json::Array({Json::Object({{"case", name}, {"reason", reason}, {"expires", day}})}),
        "w.json", **FindSuite(1));
  };
  const std::string name = "bf16/op/activation/gelu";
  EXPECT_ERROR(parse("bf16/*", "r", "2030-01-31"), "whole name");
  EXPECT_ERROR(parse(name, " ", "2030-01-31"), "say why");
  EXPECT_ERROR(parse(name, "r", "2030-02-31"), "a date such as");
  ASSERT_OK_AND_ASSIGN(const auto waivers, parse(name, "<tanh> unit", "2030-01-31"));
  const absl::CivilDay last(2030, 1, 31);
  const std::string folder = MakeScratchDirectory();
  const auto run_on = [&](absl::CivilDay day) {
    return *RunVariant("gelu_is_tanh", folder,
                       {.suite = 1, .filter = name, .issuer = {.waivers = waivers, .today = day}});
  };
  EXPECT_EQ(run_on(last + 1).Verdict(), "fail");
  EXPECT_THAT(Contents(JoinPath(folder, kJunitFile)), HasSubstr("failures=\"1\""));
  EXPECT_EQ(run_on(last).Count(Outcome::kWaived), 1);
  EXPECT_THAT(Contents(JoinPath(folder, kResultsFile)),
              HasSubstr("replay " + CaseDirectory(folder, name)));
  EXPECT_THAT(Contents(JoinPath(folder, kCertificateFile)), HasSubstr("<tanh> unit"));
  EXPECT_THAT(Contents(JoinPath(folder, kReportFile)), HasSubstr("&lt;tanh&gt; unit"));
  EXPECT_THAT(Problems(folder, {.today = last}), Not(HasSubstr("fails")));
  EXPECT_THAT(Problems(folder, {.today = last + 1}), HasSubstr("expired on 2030-01-31"));
}

TEST(CertifyTest, AWaiverOfSuite2CoversOnlySoMuchError) {
  const auto waiver = [](const std::string& name, double limit) {
    return ParseWaivers(
        Json::Array({Json::Object(
            {{"case", name}, {"reason", "r"}, {"expires", "2100-01-01"}, {"limit", limit}})}),
        "w.json", **FindSuite(2));
  };
  const std::string folder = MakeScratchDirectory();
  const auto waived = [&](const char* variant, const std::string& name, double limit) {
    return RunVariant(variant, folder,
                      {.filter = name, .issuer = {.waivers = *waiver(name, limit)}})
        ->Count(Outcome::kWaived);
  };
  // Truncation errs by up to twice as much as rounding.
  const std::string add = "bf16/op/add/ragged";
  EXPECT_ERROR(waiver(add, 300), "at most 16");
  EXPECT_EQ(waived("add_truncates", add, 1.2), 0);
  EXPECT_EQ(waived("add_truncates", add, 2.1), 1);
  EXPECT_THAT(Problems(folder), Not(HasSubstr("fails")));
  EXPECT_EQ(waived("crash", "bf16/op/softmax/ragged", 16), 0);

  // Nor does it help to understate the error.
  const std::string name = "bf16/op/linear/deep";
  ASSERT_OK_AND_ASSIGN(const Results results,
                       RunVariant("dropped_tail_of_k", folder, {.filter = name}));
  const std::string path = JoinPath(CaseDirectory(folder, name), kCaseResultFile);
  Json understated = *Json::Load(path);
  understated.Set("ratio", 1.1);
  ASSERT_OK(WriteFile(path, understated.Dump()));
  EXPECT_EQ(IssueCertificate(folder, results.identity, {.waivers = *waiver(name, 1.2)})
                ->Count(Outcome::kWaived),
            1);
  EXPECT_THAT(Problems(folder), HasSubstr(name + " fails"));
}

TEST(CertifyTest, TheCertificateStatesTheDeclarationAndIsJudgedByIt) {
  const std::string folder = MakeScratchDirectory();
  const auto certify = [&](const std::string& numerics) {
    return Certify(DeviceUnderTest::FromLibrary(
                       "conformance/test_devices/libtest_devices.so",
                       {.settings = {{"variant", "add_truncates"}, {"numerics", numerics}}}),
                   Reference(), folder, {.filter = "op/add,size/add/columns/past_2048"});
  };
  EXPECT_ERROR(certify("rounding=up"), "the numerics have \"rounding=up\"");
  ASSERT_OK_AND_ASSIGN(const Results results, certify("rounding=toward_zero"));
  EXPECT_EQ(results.Count(Outcome::kFail), 0);
  EXPECT_EQ(results.Summary()["grades"]["bf16"], Json("coarse"));
  EXPECT_EQ(results.identity.device["driver_version"], Json("2.5"));
  EXPECT_THAT(Contents(JoinPath(folder, kReportFile)), HasSubstr("grade coarse"));
  EXPECT_THAT(Problems(folder), Not(HasSubstr("fails")));

  RunIdentity flattering = results.identity;
  flattering.device.Set("numerics", "");
  ASSERT_OK(IssueCertificate(folder, flattering, {}));
  EXPECT_THAT(Problems(folder), HasSubstr("size/add/columns/past_2048 fails"));
}

TEST(CertifyTest, AnAbiFailureHasValuesAndAReproducer) {
  const std::string folder = MakeScratchDirectory();
  const std::string name = "bf16/abi/buffers/start_as_zeros";
  ASSERT_OK_AND_ASSIGN(const Results results,
                       RunVariant("dirty_buffers", folder, {.filter = name}));
  const CaseResult& failed = *std::ranges::find(results.cases, name, &CaseResult::name);
  EXPECT_THAT(failed.judgement.failure,
              HasSubstr("byte 4098 of a buffer of 4099 is 0x01, not 0x00"));
  const auto replay = [&](const char* variant) {
    const Plugin device{Plugin::Load("conformance/test_devices/libtest_devices.so")->api,
                        {.settings = {{"variant", variant}}}};
    return ReplayFolder(device, Reference(), JoinPath(CaseDirectory(folder, name), "reproducer"), 2)
        ->judgement.failure;
  };
  EXPECT_EQ(replay("dirty_buffers"), failed.judgement.failure);
  EXPECT_EQ(replay("fused"), "");
}

TEST(CertifyTest, RefusesWhatCannotRunAndWritesNothing) {
  const std::string folder = JoinPath(MakeScratchDirectory(), "out");
  const auto certify = [&](const std::string& library, const CertifyOptions& options = {}) {
    return Certify(DeviceUnderTest::FromLibrary(library), Reference(), folder, options);
  };
  EXPECT_ERROR(certify("absent.so"), "no device plug-in at absent.so");
  EXPECT_ERROR(certify(FileWith("text")), "cannot be loaded as a shared library");
  EXPECT_ERROR(certify(kExample), "does not declare bf16; it declares: fp32");
  EXPECT_ERROR(certify(kExample, {.precisions = {"int8"}}), "fp32, bf16 or fp16");
  EXPECT_ERROR(certify(kExample, {.filter = "op/lineer"}), "no case matches \"op/lineer\"");
  EXPECT_ERROR(certify(kExample, {.shard = 2, .shards = 2}), "no shard 3 of 2");
  NpukitDeviceApi future = *Reference().api;
  future.abi_major = 2;
  EXPECT_ERROR(Certify({.load = [&] { return Plugin{&future}; }}, Reference(), folder, {}),
               "ABI major version 2");
  EXPECT_FALSE(fs::exists(folder));

  const fs::path own = FileWith("mine");
  EXPECT_ERROR(RunVariant("fused", own.parent_path(), {}), "name a new or empty folder");
  EXPECT_EQ(Contents(own), "mine");
}

}  // namespace

}  // namespace npukit::conformance
