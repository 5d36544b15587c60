// What one release stored, every later one opens. Each file in testdata/ was written by the first
// release of its format version, and is never made again.
#include <filesystem>

#include "absl/strings/str_replace.h"
#include "conformance/certification/result_folder.h"
#include "conformance/certification/signing.h"
#include "conformance/certification/verify.h"
#include "conformance/goldens/golden.h"
#include "conformance/reference/testing.h"
#include "conformance/suites/suite.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit::conformance {
namespace {

std::string Stored(std::string_view name) {
  return JoinPath("conformance/stored_formats/testdata", name);
}

// A copy of a stored file with `before` changed to `after`.
std::string Edited(std::string_view name, std::string_view before, std::string_view after) {
  std::string path =
      JoinPath(MakeScratchDirectory(), std::filesystem::path(name).filename().string());
  const std::string text = ReadFile(Stored(name), 1 << 20).value();
  EXPECT_OK(WriteFile(path, absl::StrReplaceAll(text, {{before, after}})));
  return path;
}

void ExpectGolden(const std::string& group, std::string_view name, std::string_view package,
                  const Plugin& device) {
  Golden golden = FindGolden(LoadGoldens({group}), name);
  golden.fields.Set("model", Stored(package));
  ASSERT_OK_AND_ASSIGN(const Tensor output, golden.Forward(device, Json()));
  EXPECT_LT(WorstRowError(output, golden.expected), kFp32Bound) << package;
}

TEST(StoredFormatsTest, PackagesOfVersion1GiveTheirGoldens) {
  ExpectGolden("encoder_decoders", "t5_gated", "package_v1_t5", CheckedSimulator());
  ExpectGolden("image_text", "gemma3_at_3_in_chunks_of_4", "package_v1_gemma3", CheckedSimulator());
  ExpectGolden("one_pass", "bert_sequence_logits", "package_v1_bert", CheckedSimulator());
}

TEST(StoredFormatsTest, ASpecOfVersion1RunsAModel) {
  const Plugin plugin = SimulatorPlugin(Stored("spec_v1.textproto"));
  ASSERT_OK_AND_ASSIGN(const Device device, Device::Open(plugin));
  EXPECT_EQ(device.info().name, "sim:stored");
  EXPECT_EQ(device.info().memory_bytes, 1 << 30);
  ExpectGolden("encoder_decoders", "t5_gated", "package_v1_t5", plugin);
}

TEST(StoredFormatsTest, ACertificateOfVersion1IsIntactAndItsOutputsPass) {
  // Under Bazel the files are links, which a copy resolves.
  const std::string folder = MakeScratchDirectory();
  std::filesystem::copy(Stored("certificate_v1"), folder, std::filesystem::copy_options::recursive);
  ASSERT_OK_AND_ASSIGN(const std::string signer,
                       LoadPublicKey(Stored("certificate_v1.signer.pem")));
  ASSERT_OK_AND_ASSIGN(
      const Verification found,
      VerifyResults(folder, Reference(), {.signer = signer, .challenge = "stored"}));
  ASSERT_TRUE(found.statement.is_object()) << found.problems[0];

  // It holds six cases, and its only fault is the lack of the other cases that it claims.
  const Json& claims = found.statement["summary"]["claims"];
  std::vector<std::string> absent;
  int64_t present = 0;
  for (const Case& each : FindSuite(1).value()->cases()) {
    const std::string name = "bf16/" + each.name;
    if (IsDirectory(CaseDirectory(folder, name))) {
      ++present;
    } else if (each.feature.empty() || claims[each.feature] == Json("claimed")) {
      absent.push_back(name + " is missing");
    }
  }
  EXPECT_EQ(present, 6);
  EXPECT_EQ(absent.size(), found.statement["summary"]["counts"]["not run"].as_int());
  EXPECT_EQ(found.problems, absent);
}

// sdk/package tests the same of a package, whose version is not text.
TEST(StoredFormatsTest, ANewerVersionIsRefusedByNameWhateverElseIsNewInIt) {
  const std::string spec =
      Edited("spec_v1.textproto", "format_version: 1", "optics { lanes: 4 }\nformat_version: 2");
  EXPECT_ERROR(Device::Open(SimulatorPlugin(spec)), "`format_version` is 2");
  const std::filesystem::path certificate =
      Edited("certificate_v1/certificate.json", "\"format\": 1", "\"format\": 2, \"more\": 0");
  EXPECT_ERROR(VerifyResults(certificate.parent_path(), Reference(), {}), "has format 2");
}

}  // namespace
}  // namespace npukit::conformance
