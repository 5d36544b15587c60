#include "sdk/runtime/logits.h"

#include <array>
#include <cmath>

#include "sdk/base/testing.h"
#include "sdk/runtime/decoding.h"

namespace npukit {
namespace {

using ::testing::ElementsAre;

std::vector<float> Logs(std::vector<float> probabilities) {
  for (float& value : probabilities) value = std::log(value);
  return probabilities;
}

MATCHER_P2(Is, id, probability, "") {
  return arg.id == id && std::abs(arg.probability - probability) < 1e-6;
}

TEST(LogitsTest, EachFilterWorksOnWhatTheLastOneLeft) {
  const std::vector<float> scores = Logs({0.1F, 0.4F, 0.2F, 0.3F});
  EXPECT_THAT(SamplingDistribution({}, scores), ElementsAre(Is(1, 1)));
  // Halving the temperature squares the probabilities: 16, 9, 4 and 1 in 30.
  EXPECT_THAT(SamplingDistribution({.do_sample = true, .temperature = 0.5, .top_k = 2}, scores),
              ElementsAre(Is(1, 0.64), Is(3, 0.36)));
  EXPECT_THAT(SamplingDistribution({.do_sample = true, .top_p = 0.75}, scores), testing::SizeIs(3));
  EXPECT_THAT(SamplingDistribution({.do_sample = true, .top_k = 3, .top_p = 0.75}, scores),
              ElementsAre(Is(1, 4. / 7), Is(3, 3. / 7)));
  EXPECT_THAT(SamplingDistribution({.do_sample = true, .min_p = 0.6}, scores), testing::SizeIs(2));
}

TEST(LogitsTest, SamplesFollowTheDistributionAcrossSeeds) {
  constexpr int kDraws = 4000;
  const Tensor logits = Tensor::FromFloats({1, 3}, Logs({0.5F, 0.125F, 0.375F}));
  std::array<int, 3> counts = {};
  for (uint64_t seed = 0; seed < kDraws; ++seed) {
    const Request request{.options = {.do_sample = true, .seed = seed}};
    ++counts[MakeSampler(request, 2)->Advance(logits)[0].token];
  }
  // Four standard deviations of a binomial count are at most 2 sqrt(n).
  EXPECT_NEAR(counts[0], 0.5 * kDraws, 2 * std::sqrt(kDraws));
  EXPECT_NEAR(counts[1], 0.125 * kDraws, 2 * std::sqrt(kDraws));
}

TEST(LogitsTest, TiesGoToTheLowerIdAndNanIsLast) {
  EXPECT_THAT(TopIds(std::array<float, 5>{NAN, 2, 3, 2, 3}, 3), ElementsAre(2, 4, 1));
}

TEST(LogitsTest, SettingsThatAreNotImplementedAreRefusedOnlyIfTheyMatter) {
  const auto read = [](std::string_view text) {
    return GenerationOptions::FromJson(*Json::Parse(text), "g.json");
  };
  EXPECT_OK(read(
      R"({"typical_p": 0.5, "diversity_penalty": 0.0, "eos_token_id": [1, 2], "pad_token_id": null})"));
  ASSERT_OK_AND_ASSIGN(GenerationOptions typical, read(R"({"typical_p": 0.5, "do_sample": true})"));
  EXPECT_ERROR(typical.Validate(), "g.json: `typical_p` is 0.5");
  typical.do_sample = false;
  EXPECT_OK(typical.Validate());
  EXPECT_OK(
      read(R"({"token_healing": false, "max_time": null, "cache_implementation": "hybrid"})"));
  EXPECT_OK(read(R"({"model_type": "gpt2", "n_layer": 2})"));
  EXPECT_ERROR(read(R"({"token_healing": true})"), "`token_healing` is true");
  EXPECT_ERROR(read(R"({"temperture": 0.5})"), "temperature");
  EXPECT_ERROR(read(R"({"cache_implementation": "quantized"})"), "cache_implementation");
  EXPECT_ERROR(read(R"({"top_p": 1.5, "do_sample": true})")->Validate(), "`top_p` is 1.5");
}

}  // namespace
}  // namespace npukit
