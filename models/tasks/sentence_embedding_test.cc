#include "models/tasks/sentence_embedding.h"

#include <array>
#include <filesystem>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"

namespace npukit::tasks {

namespace {

using testing::ElementsAre;
using testing::FloatEq;

std::string Folder(std::string_view pooling, std::string_view later_modules) {
  const std::string folder = MakeScratchDirectory();
  std::filesystem::create_directory(JoinPath(folder, "1_Pooling"));
  EXPECT_OK(WriteFile(JoinPath(folder, "1_Pooling/config.json"), pooling));
  EXPECT_OK(WriteFile(JoinPath(folder, "modules.json"),
                      absl::StrCat(R"([{"type": "a.Transformer", "path": ""},
                                       {"type": "a.Pooling", "path": "1_Pooling"})",
                                   later_modules, "]")));
  return folder;
}

std::vector<float> Embed(const std::string& folder) {
  return SentenceEmbedder::Load(folder, 2)
      .value()
      ->Embed(Tensor::FromFloats({2, 2}, std::array{5.F, 2.F, 1.F, 6.F}))
      .ToFloats();
}

TEST(SentenceEmbeddingTest, PoolsAndNormalizes) {
  EXPECT_THAT(Embed(Folder("{}", R"(, {"type": "a.Normalize"})")),
              ElementsAre(FloatEq(0.6), FloatEq(0.8)));
  EXPECT_THAT(Embed(Folder(R"({"pooling_mode": "lasttoken"})", "")), ElementsAre(1, 6));
  EXPECT_THAT(Embed(Folder(R"({"pooling_mode_max_tokens": true, "pooling_mode_cls_token": true,
                               "pooling_mode_mean_tokens": false})",
                           "")),
              ElementsAre(5, 2, 5, 6));
}

TEST(SentenceEmbeddingTest, AppliesADenseLayer) {
  const std::string folder = Folder("{}", R"(, {"type": "a.Dense", "path": "2_Dense"})");
  std::filesystem::create_directory(JoinPath(folder, "2_Dense"));
  ASSERT_OK(WriteFile(JoinPath(folder, "2_Dense/config.json"),
                      R"({"out_features": 1, "activation_function": "torch.nn.Identity"})"));
  ASSERT_OK(SaveSafetensors(JoinPath(folder, "2_Dense/model.safetensors"),
                            {{"linear.weight", Tensor::FromFloats({1, 2}, std::array{10.F, 1.F})},
                             {"linear.bias", Tensor::FromFloats({1}, std::array{0.5F})}}));
  EXPECT_THAT(Embed(folder), ElementsAre(34.5));
  EXPECT_ERROR(SentenceEmbedder::Load(folder, 3), "linear.weight must be [1,3]");
}

TEST(SentenceEmbeddingTest, RefusesAnUnknownModule) {
  EXPECT_ERROR(SentenceEmbedder::Load(Folder("{}", R"(, {"type": "a.LSTM"})"), 2), "LSTM");
}

}  // namespace

}  // namespace npukit::tasks
