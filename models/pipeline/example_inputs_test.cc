#include "models/pipeline/example_inputs.h"

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "sdk/base/checksum.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

// Certificates store only a seed and the device's outputs, so what a seed gives is a stored format.
// The digest is that of conformance suite version 1. If it changes, those no longer verify.
TEST(ExampleInputsTest, SeededModelsAndInputsNeverChange) {
  uint64_t digest = 0;
  for (const char* model_type :
       {"bart", "exaone", "gemma", "gemma2", "gemma3", "gemma3_text", "gpt2", "llama", "llava_next",
        "midm-bitext-S", "mistral", "qwen2", "qwen3", "t5", "whisper"}) {
    ASSERT_OK_AND_ASSIGN(const Architecture* architecture,
                         FindArchitecture({Json::Object({{"model_type", model_type}}), ""}));
    ASSERT_OK_AND_ASSIGN(const Json config, Json::Parse(architecture->example_config));
    ASSERT_OK_AND_ASSIGN(const Package package, CompileModel(Checkpoint::Seeded(config, 1)));
    ASSERT_OK_AND_ASSIGN(
        const TensorMap inputs,
        ExampleInputs(package, {.batch_size = 2,
                                .tokens = 5,
                                .decoder_tokens = 3,
                                .images = architecture->kind == ModelKind::kImageText,
                                .seed = 2}));
    digest = Checksum(config.Dump(), digest);
    for (const auto& [name, tensor] : inputs) digest = Checksum(tensor.bytes(), digest);
    // A sum, since passes are free to rename and reorder weights. RoPE's come from the host's pow.
    for (const auto& [name, weight] : package.decoder.weights) {
      if (!name.starts_with("rope.")) digest += Checksum(weight.Materialize().value().bytes());
    }
  }
  EXPECT_EQ(digest, 15058712137458551437U);
}

}  // namespace
}  // namespace npukit
