#include "sdk/compiler/compiler.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;

// Fusion must follow the split, or the bias and the residual would be added on every chip.
TEST(CompilerTest, QuantizesSplitsFusesAndLowersInThatOrder) {
  Module module = ParseModule(kMlp);
  module.weights.at("down").role = WeightRole::kProjection;
  ASSERT_OK(Optimize(module, {.quantization = Quantization::kW8A16, .tensor_parallel_size = 2}));
  EXPECT_THAT(
      Computed(module),
      ElementsAre("linear bf16[1,4]", "linear bf16[1,4]", R"(gated{activation="silu"} bf16[1,4])",
                  "quantized_linear{bits=8} bf16[1,4]", "all_reduce bf16[1,4]", "add bf16[1,4]",
                  "add f32[1,4]"));
  EXPECT_FALSE(module.weights.contains("down"));
}

}  // namespace
}  // namespace npukit
