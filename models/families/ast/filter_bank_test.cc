#include "models/families/ast/filter_bank.h"

#include "models/audio/audio.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {
namespace {

TEST(FilterBankTest, MatchesTransformers) {
  const std::string folder = MakeScratchDirectory();
  ASSERT_OK(WriteFile(JoinPath(folder, "preprocessor_config.json"), R"({"max_length": 52})"));
  ASSERT_OK_AND_ASSIGN(const FilterBank bank, FilterBank::Load(folder));
  ASSERT_OK_AND_ASSIGN(const auto samples,
                       LoadAudio("models/audio/testdata/short.flac", bank.sample_rate()));
  ASSERT_OK_AND_ASSIGN(const TensorMap goldens,
                       LoadSafetensors("models/audio/testdata/goldens.safetensors"));
  // 49 frames, and 3 of padding.
  ASSERT_OK_AND_ASSIGN(const Tensor features, bank.Process(std::span(samples).subspan(8000, 8100)));
  EXPECT_EQ(features.shape(), goldens.at("filter_bank").shape());
  EXPECT_THAT(features.ToFloats(),
              testing::Pointwise(testing::FloatNear(1e-5), goldens.at("filter_bank").ToFloats()));
  EXPECT_ERROR(bank.Process(std::span(samples).first(399)), "too short");
}

}  // namespace
}  // namespace npukit
