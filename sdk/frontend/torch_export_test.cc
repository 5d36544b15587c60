// What is refused, and how. conformance/goldens/exported_test.cc holds values to PyTorch's.
#include "sdk/frontend/torch_export.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/frontend/testing.h"

namespace npukit::frontend {
namespace {

using testing::HasSubstr;

std::string PathOf(std::string_view name) {
  return absl::StrCat("sdk/frontend/testdata/", name, ".pt2");
}

Entries Mlp() { return Unzip(ReadFile(PathOf("mlp"), 1 << 20).value()).value(); }

// Weights are read only at the end.
absl::Status Save(const std::string& bytes) {
  NPUKIT_ASSIGN_OR_RETURN(const auto exported, ExportedProgram::Parse(bytes, "model.pt2"));
  NPUKIT_ASSIGN_OR_RETURN(const Package package, exported.Compile());
  return package.Save(JoinPath(MakeScratchDirectory(), "package"));
}

absl::Status SaveEdited(const std::string& entry, std::string_view from, std::string_view to) {
  Entries entries = Mlp();
  EXPECT_GT(absl::StrReplaceAll({{from, to}}, &entries.at(entry)), 0) << from;
  return Save(Zip(entries));
}

absl::Status SaveWith(const std::string& entry, const std::string& contents) {
  Entries entries = Mlp();
  entries[entry] = contents;
  return Save(Zip(entries, Packing::kDeflated));
}

TEST(TorchExportTest, TakesStoredAndDeflatedEntries) {
  EXPECT_OK(Save(Zip(Mlp())));
  EXPECT_OK(Save(Zip(Mlp(), Packing::kDeflated)));
}

TEST(TorchExportTest, NamesATruncationAnywhere) {
  const std::string whole = Zip(Mlp());
  for (size_t size = 0; size < whole.size(); size += size < 8 ? 1 : 97)
    EXPECT_ERROR(Save(whole.substr(0, size)), "model.pt2: the archive is truncated") << size;
}

TEST(TorchExportTest, FindsAFlippedBitInAWeight) {
  const Entries entries = Mlp();
  std::string bytes = Zip(entries);
  bytes[bytes.find(entries.at("data/weights/weight_0")) + 5] ^= 1;
  EXPECT_ERROR(Save(bytes), "data/weights/weight_0 of the archive is damaged");
}

TEST(TorchExportTest, RefusesAWeightThatIsShortOrAbsent) {
  EXPECT_ERROR(SaveWith("data/weights/weight_0", "four"), "`0.weight`: it is f32[16,8]");
  EXPECT_ERROR(SaveWith("data/weights/weight_0", ""), "export the model with its weights");
}

TEST(TorchExportTest, NamesUnknownVersions) {
  EXPECT_ERROR(SaveEdited(kGraphEntry, R"("major":8)", R"("major":99)"),
               R"(unknown schema version: `schema_version` is {"major":99)");
  EXPECT_ERROR(SaveWith("archive_version", "7"), "unknown archive version");
  EXPECT_OK(SaveEdited(kGraphEntry, R"("minor":)", R"("minor":9)"));
}

TEST(TorchExportTest, NamesTheDynamicAxis) {
  EXPECT_ERROR(ExportedProgram::Open(PathOf("dynamic")),
               "input `input` has a dynamic size along axis 0");
  EXPECT_ERROR(ExportedProgram::Open(PathOf("data_dependent")),
               "aten.index.Tensor (its result has a dynamic size along axis 0)");
}

TEST(TorchExportTest, ListsEveryLackingOpWithItsModules) {
  const std::string message(ExportedProgram::Open(PathOf("lacking")).status().message());
  EXPECT_THAT(message, HasSubstr("3 ops that npukit lacks"));
  EXPECT_THAT(message, HasSubstr("aten.digamma.default, in first (Function), second.1 (Function)"));
  EXPECT_THAT(message, HasSubstr("aten.erfinv.default, in second.1 (Function)"));
  EXPECT_THAT(message, HasSubstr("aten.lgamma.default, in the top module"));
}

TEST(TorchExportTest, SaysToCallEval) {
  EXPECT_ERROR(ExportedProgram::Open(PathOf("training")),
               "aten.dropout.default (in training mode; call model.eval()");
}

TEST(TorchExportTest, NeverReadsAPickle) {
  EXPECT_ERROR(SaveEdited(kWeightsEntry, R"("use_pickle":false)", R"("use_pickle":true)"),
               "stored as a pickle");
  EXPECT_ERROR(SaveWith("data/weights/model.pt", "pickle"), "weights as a pickle");
  EXPECT_ERROR(Save(Zip({{"data.pkl", "pickle"}})), "torch.export.save did not write it");
  EXPECT_OK(SaveWith("data/sample_inputs/model.pt", "not even a pickle"));
}

TEST(TorchExportTest, LooksForWeightsInTheArchiveAlone) {
  const std::string outside = JoinPath(MakeScratchDirectory(), "weight");
  ASSERT_OK(WriteFile(outside, Mlp().at("data/weights/weight_0")));
  EXPECT_ERROR(SaveEdited(kWeightsEntry, "weight_0", "../../../../../../../../.." + outside),
               "the archive has no entry");
}

TEST(TorchExportTest, RefusesAnArchiveThatInflatesTooFar) {
  EXPECT_ERROR(SaveWith("extra/zeros", std::string(17 << 20, '\0')), "more than 64 times its size");
}

TEST(TorchExportTest, RefusesTooManyNodes) {
  std::string nodes = R"("nodes":[)";
  for (int i = 0; i < 1 << 17; ++i) nodes += "{},";
  EXPECT_ERROR(SaveEdited(kGraphEntry, R"("nodes":[)", nodes), "past the limit of 131072 nodes");
}

TEST(TorchExportTest, RefusesOptionsThatSizeAModel) {
  ASSERT_OK_AND_ASSIGN(const auto exported, ExportedProgram::Open(PathOf("mlp")));
  EXPECT_ERROR(exported.Compile({.batch_size = 4}), "`batch_size` is 4");
  EXPECT_OK(exported.Compile({.batch_size = 2}));
}

}  // namespace
}  // namespace npukit::frontend
