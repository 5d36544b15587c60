// Every way to spread a model over chips gives transformers' logits.
#include <string>
#include <tuple>

#include "conformance/goldens/golden.h"
#include "models/pipeline/source.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

const std::vector<Golden>& Goldens() {
  static const auto* const goldens = new std::vector(
      LoadGoldens({"decoders", "decoder_families", "sparse_families", "weight_formats",
                   "encoder_decoders", "any_resolution", "image_text"}));
  return *goldens;
}

Json Arrangement(int tensor, int experts = 1, int stages = 1) {
  return Json::Object({{"tensor_parallel_size", tensor},
                       {"expert_parallel_size", experts},
                       {"pipeline_parallel_size", stages}});
}

void ExpectGolden(std::string_view name, const Json& options,
                  const Plugin& device = CheckedSimulator()) {
  SCOPED_TRACE(absl::StrCat(name, " with ", options.Dump()));
  const Golden golden = FindGolden(Goldens(), name);
  ASSERT_OK_AND_ASSIGN(const Tensor logits, golden.Forward(device, options));
  EXPECT_LT(WorstRowError(logits, golden.expected), kFp32Bound);
}

TEST(ArrangementsTest, HeadsThatDoNotDivideAreSharedOut) {
  for (const char* name : {"llama", "qwen2", "gemma", "phi3", "gpt2", "gpt_oss", "deepseek_v3",
                           "gemma4_text", "qwen3_next", "t5"}) {
    for (const int chips : {3, 5, 6}) ExpectGolden(name, Arrangement(chips));
  }
  // The llama has 8 heads and 2 KV heads of 16, so each of 3 chips needs only one of those.
  const Golden golden = FindGolden(Goldens(), "llama");
  ASSERT_OK_AND_ASSIGN(const ModelSource source, ModelSource::Open(golden.Folder().value()));
  ASSERT_OK_AND_ASSIGN(const Package package, source.Compile(golden.Options(Arrangement(6)).value(),
                                                             {}, CheckedSimulator()));
  for (const Node& node : package.decoder.graphs[0].nodes) {
    if (node.op != Op::kPagedAttention) continue;
    EXPECT_EQ(node.type.dim(2), 2);
    EXPECT_EQ(package.decoder.graphs[0].type(node.operands[1]).dim(1), 1);
  }
}

TEST(ArrangementsTest, ExpertsAreDealtOutWhole) {
  for (const char* name :
       {"mixtral", "qwen2_moe", "qwen3_moe", "granitemoe", "gpt_oss", "deepseek_v3", "qwen3_next",
        "gemma4_text_experts", "mixtral_left_padding"}) {
    for (const auto [chips, groups] : {std::pair{2, 2}, {4, 2}, {4, 4}, {3, 3}})
      ExpectGolden(name, Arrangement(chips, groups));
  }
  ASSERT_OK_AND_ASSIGN(const Plugin reference,
                       Plugin::Load("conformance/reference/libnpukit_reference.so"));
  ExpectGolden("mixtral", Arrangement(4, 2), reference);
}

TEST(ArrangementsTest, LayersAreCutIntoStages) {
  for (const char* name : {"llama", "gpt2", "gemma3_text", "t5", "qwen3_vl", "deepseek_v3",
                           "qwen3_next_left_padding", "gemma4_text_experts"}) {
    for (const int chips : {1, 2}) ExpectGolden(name, Arrangement(chips, 1, 2));
  }
  ExpectGolden("deepseek_v3", Arrangement(4, 2, 3));
  ExpectGolden("smollm3", Arrangement(1, 1, 4));
}

TEST(ArrangementsTest, BeamsForkOnEveryStage) {
  Golden golden = FindGolden(Goldens(), "qwen3_next_beams");
  golden.fields.Set("options", Arrangement(2, 2, 3));
  ASSERT_OK_AND_ASSIGN(const Json tokens, golden.Tokens(CheckedSimulator()));
  EXPECT_EQ(tokens, golden.fields["tokens"]);
}

TEST(ArrangementsTest, EveryFabricGivesTheSameValues) {
  for (const char* topology : {"RING", "TORUS_2D", "TORUS_3D", "SWITCH"}) {
    Plugin device = CheckedSimulator();
    device.options.settings["spec.fabric.topology"] = topology;
    device.options.settings["spec.link.latency_ns"] = "1";
    ExpectGolden("mixtral", Arrangement(8, 4), device);
    ExpectGolden("llama", Arrangement(8), device);
  }
}

TEST(ArrangementsTest, WhatCannotBeArrangedIsRefusedByName) {
  const auto load = [](const char* name, const Json& options) {
    return FindGolden(Goldens(), name).Load(CheckedSimulator(), options).status();
  };
  EXPECT_ERROR(load("llama", Arrangement(2, 2)), "this model has no experts");
  EXPECT_ERROR(load("mixtral", Arrangement(4, 3)), "must divide 4");
  EXPECT_ERROR(load("llama", Arrangement(1, 1, 3)), "only 2 layers");
  EXPECT_ERROR(load("gemma4_text", Arrangement(1, 1, 3)), "would share a cache");
}

}  // namespace
}  // namespace npukit
