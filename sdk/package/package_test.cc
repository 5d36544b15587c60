#include "sdk/package/package.h"

#include <csignal>
#include <vector>

#include "sdk/base/atomic_file.h"
#include "sdk/base/checksum.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

class PackageTest : public testing::Test {
 protected:
  void SetUp() override {
    package_ = {.model_type = "toy",
                .options = {.batch_size = 3},
                .config = Json::Object({{"a", 1}}),
                .facts = {7, 8, 0.5},
                .asset_directory = MakeScratchDirectory(),
                .assets = {"tokenizer.json"}};
    ASSERT_OK(WriteFile(JoinPath(package_.asset_directory, "tokenizer.json"), "{}"));
    package_.decoder.graphs = {
        *ParseGraph(R"(graph "g" { %w = weight() "w" : bf16[2] output "y" = %w })")};
    package_.decoder.weights["w"] = {
        {DType::kBF16, {2}}, [] { return Tensor::FromFloats({2}, std::vector<float>{1, 2}); }};
    package_.decoder.executables["g"] = "program";
    ASSERT_OK(package_.Save(path_));
  }

  Package package_;
  std::string parent_ = MakeScratchDirectory();
  std::string path_ = JoinPath(parent_, "out");
};

TEST_F(PackageTest, OpensAsItWasSaved) {
  ASSERT_OK_AND_ASSIGN(const Package opened, Package::Open(path_));
  EXPECT_EQ(opened.options, package_.options);
  EXPECT_EQ(opened.config, package_.config);
  EXPECT_EQ(opened.facts.embedding_scale, 0.5);
  EXPECT_EQ(opened.assets, package_.assets);
  EXPECT_EQ(opened.decoder.graphs, package_.decoder.graphs);
  EXPECT_EQ(opened.decoder.executables, package_.decoder.executables);
  EXPECT_THAT(opened.decoder.weights.at("w").Materialize()->ToFloats(), testing::ElementsAre(1, 2));
}

TEST_F(PackageTest, DetectsAFlippedOrLostByteInEveryFile) {
  ASSERT_OK_AND_ASSIGN(const auto names, ListDirectory(path_));
  ASSERT_EQ(names.size(), 3);
  for (const std::string& name : names) {
    const std::string file = JoinPath(path_, name);
    const std::string good = *ReadFile(file, 1 << 20);
    for (const size_t at : {size_t{0}, good.size() / 2, good.size() - 1}) {
      std::string bad = good;
      bad[at] ^= 1;
      for (const std::string& contents : {bad, good.substr(0, at)}) {
        ASSERT_OK(WriteFile(file, contents));
        EXPECT_ERROR(Package::Open(path_), name);
      }
    }
    ASSERT_OK(WriteFile(file, good));
  }
}

TEST_F(PackageTest, AManifestCannotNameAFileOutsideTheFolder) {
  const std::string path = JoinPath(path_, "manifest.pb");
  const std::string sealed = *ReadFile(path, 1 << 20);
  for (const std::string name : {"tokenizer.json", "decoder.safetensors"}) {
    // The name keeps its length, and the file its checksum.
    ASSERT_OK(WriteFile(JoinPath(parent_, name.substr(3)), *ReadFile(JoinPath(path_, name), 4096)));
    std::string manifest(*Unseal(sealed));
    manifest.replace(manifest.find(name), 3, "../");
    ASSERT_OK(WriteFile(path, Seal(manifest)));
    EXPECT_ERROR(Package::Open(path_), "lies outside the package");
  }
}

TEST_F(PackageTest, RefusesANewerFormat) {
  ASSERT_OK(WriteFile(JoinPath(path_, "manifest.pb"), Seal("\x08\x02")));
  EXPECT_ERROR(Package::Open(path_), "format version 2");
}

TEST_F(PackageTest, AFailedSaveLeavesTheEarlierPackage) {
  package_.decoder.weights["w"].load = [] { return absl::DataLossError("bad shard"); };
  EXPECT_ERROR(package_.Save(path_), "bad shard");
  EXPECT_OK(Package::Open(path_));
  EXPECT_THAT(*ListDirectory(parent_), testing::ElementsAre("out"));
}

TEST_F(PackageTest, AKilledSaveLeavesTheEarlierPackageAndTheNextClearsUp) {
  Package doomed = package_;
  doomed.decoder.weights["w"].load = [] {
    std::raise(SIGKILL);
    return Tensor();
  };
  EXPECT_EXIT(doomed.Save(path_).IgnoreError(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_OK(Package::Open(path_));
  EXPECT_THAT(*ListDirectory(parent_), testing::SizeIs(2));
  ASSERT_OK(package_.Save(path_));
  EXPECT_THAT(*ListDirectory(parent_), testing::ElementsAre("out"));
  EXPECT_THAT(*ListDirectory(path_), testing::SizeIs(3));
}

TEST_F(PackageTest, ReplacesAPackageAndNothingElse) {
  EXPECT_OK(package_.Save(path_));
  EXPECT_ERROR(package_.Save(package_.asset_directory), "would be lost");
  ASSERT_OK(WriteFile(JoinPath(path_, "notes.txt"), "mine"));
  EXPECT_ERROR(package_.Save(path_), "notes.txt");
}

}  // namespace
}  // namespace npukit
