#include "sdk/compiler/quantization.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

TEST(QuantizationTest, PacksTheLayersMatricesLowNibbleFirst) {
  Module module = ParseModule(kMlp);
  module.weights.at("gate").role = WeightRole::kProjection;
  ASSERT_OK(QuantizeWeights(module, {.bits = 4, .group_size = 128}));
  EXPECT_THAT(Computed(module),
              testing::Contains(testing::StartsWith("quantized_linear")).Times(1));
  // The second row is 4, 5, 6, 7, so its scale is 1 and its codes are 8 more.
  EXPECT_EQ(Values(module, "gate.scales")[1], 1);
  EXPECT_EQ(Values(module, "gate.codes")[2], 0xDC);
  EXPECT_EQ(Values(module, "gate.codes")[3], 0xFE);
}

TEST(QuantizationTest, ChoosesByRoleAndNotByLabel) {
  using enum WeightRole;
  for (const WeightRole role : {kOther, kProjection, kExpert, kRouter, kTable, kHead}) {
    Module module = ParseModule(R"(
        %x = input() "x" : f32[1,4]
        %w = weight() "layers.0.w" : f32[8,4]
        %y = linear(%x, %w) "layers.0" : f32[1,8]
        output "y" = %y)");
    module.weights.begin()->second.role = role;
    ASSERT_OK(QuantizeWeights(module, {}));
    EXPECT_EQ(module.weights.contains("layers.0.w.codes"), role == kProjection || role == kExpert);
  }
}

TEST(QuantizationTest, FloatCodesRaiseTheOpSet) {
  Module module = ParseModule(kMlp);
  module.weights.at("down").role = WeightRole::kProjection;
  ASSERT_OK(QuantizeWeights(
      module, {.group_size = 4, .element = "e2m1", .block_rows = 3, .scale = DType::kF8E8M0}));
  EXPECT_THAT(Computed(module),
              testing::Contains(R"(quantized_linear{block_rows=3, element="e2m1"} f32[1,4])"));
  EXPECT_EQ(ToString(module.weights.at("down.scales").type), "f8_e8m0[2,2]");
  EXPECT_EQ(module.graphs[0].op_set, 2);
}

TEST(QuantizationTest, ProductsShareTheRoundingOfTheirInputExceptAtFp32) {
  for (const Precision precision : {Precision::kBf16, Precision::kFp32}) {
    Module module = ParseModule(kMlp);
    for (const char* name : {"gate", "up"}) module.weights.at(name).role = WeightRole::kProjection;
    ASSERT_OK(QuantizeWeights(
        module, SchemeOf({.precision = precision, .quantization = Quantization::kFp8})));
    EXPECT_THAT(Computed(module), testing::Contains(testing::StartsWith("fake_quantize"))
                                      .Times(precision == Precision::kFp32 ? 0 : 1));
  }
}

}  // namespace
}  // namespace npukit
