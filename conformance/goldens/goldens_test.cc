// The chain of trust: the reference is held to transformers, and the simulator to the reference.
#include <iostream>

#include "conformance/goldens/golden.h"
#include "conformance/judge/choices.h"
#include "conformance/judge/row_judge.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

// Two honest 16-bit implementations round at different places, and the worst row of each is one
// draw from the same noise. Faults on these weights are ten times that noise or more.
constexpr double kNoiseMultiple = 3;

class GoldensTest : public testing::TestWithParam<Golden> {};

// At 16 bits a router may choose otherwise at a near tie, in transformers too, so transformers'
// error is no measure. The judge of the suite stands in, on the reference that the case has just
// pinned.
void ExpectRoutedWithinNoise(const Golden& golden, const Plugin& reference, const char* precision,
                             DType dtype) {
  const conformance::Workload workload = [&](const Plugin& on) -> absl::StatusOr<TensorMap> {
    NPUKIT_ASSIGN_OR_RETURN(Tensor logits,
                            golden.Forward(on, Json::Object({{"precision", precision}})));
    return TensorMap{{"logits", std::move(logits)}};
  };
  ASSERT_OK_AND_ASSIGN(const TensorMap outputs,
                       conformance::RecordChoices(CheckedSimulator(), workload));
  ASSERT_OK_AND_ASSIGN(const conformance::Judgement judgement,
                       conformance::JudgeRows(reference, workload, dtype, outputs));
  EXPECT_EQ(judgement.failure, "") << precision;
}

TEST_P(GoldensTest, Matches) {
  const Golden& golden = GetParam();
  ASSERT_OK_AND_ASSIGN(const Plugin reference,
                       Plugin::Load("conformance/reference/libnpukit_reference.so"));
  if (golden.kind() != "forward") {
    ASSERT_OK_AND_ASSIGN(const Json tokens, golden.Tokens(CheckedSimulator()));
    EXPECT_EQ(tokens.Dump(), golden.fields["tokens"].Dump());
    return;
  }
  ASSERT_OK_AND_ASSIGN(const Tensor exact, golden.Forward(reference, Json()));
  EXPECT_LT(WorstRowError(exact, golden.expected), kFp32Bound);
  for (const char* precision : {"fp32", "bf16", "fp16"}) {
    if (const std::string_view name = precision;
        golden.fields["routes"].as_bool() && name != "fp32") {
      ExpectRoutedWithinNoise(golden, reference, precision,
                              name == "bf16" ? DType::kBF16 : DType::kF16);
      continue;
    }
    ASSERT_OK_AND_ASSIGN(
        const Tensor simulated,
        golden.Forward(CheckedSimulator(), Json::Object({{"precision", precision}})));
    const Json& noise = golden.fields["noise"][precision];
    const double bound = noise.is_null() ? kFp32Bound : kNoiseMultiple * noise.as_double();
    EXPECT_LT(WorstRowError(simulated, exact), bound) << precision;
    const double error = WorstRowError(simulated, golden.expected);
    EXPECT_LT(error, bound) << precision;
    std::cout << golden << " at " << precision << ": the worst row is off by " << error << "\n";
  }
}

INSTANTIATE_TEST_SUITE_P(
    , GoldensTest,
    testing::ValuesIn(LoadGoldens({"decoders", "decoder_families", "sparse_families",
                                   "weight_formats", "quantized", "encoder_decoders", "image_text",
                                   "any_resolution", "one_pass", "adapters"})),
    testing::PrintToStringParamName());

// The reference rounds only activations that are quantized, and caches. So do these goldens.
TEST(RoundedActivationsTest, TheReferenceRoundsAsTheFormatsOwnLibrary) {
  ASSERT_OK_AND_ASSIGN(const Plugin reference,
                       Plugin::Load("conformance/reference/libnpukit_reference.so"));
  for (const Golden& golden : LoadGoldens({"rounded_activations"})) {
    ASSERT_OK_AND_ASSIGN(const Tensor logits, golden.Forward(reference, Json()));
    EXPECT_LT(WorstRowError(logits, golden.expected), kFp32Bound) << golden;
  }
}

}  // namespace
}  // namespace npukit
