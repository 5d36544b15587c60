#include "tools/analysis/estimate.h"

#include <string>
#include <utility>
#include <vector>

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

Json ExampleConfig(const std::string& type) {
  return *Json::Parse(
      (*FindArchitecture({Json::Object({{"model_type", type}}), ""}))->example_config);
}

TEST(EstimateTest, GivesTheCyclesOfARunWithValuesInEveryFamily) {
  for (const std::string type :
       {"llama", "t5", "whisper", "llava_next", "gemma3", "qwen2_5_vl", "qwen3_vl", "idefics3"}) {
    SCOPED_TRACE(type);
    const Json config = ExampleConfig(type);
    const Workload workload{
        .prompt_tokens = 5, .new_tokens = 4, .images = config.contains("vision_config")};
    const CompileOptions options{.batch_size = 2};
    ASSERT_OK_AND_ASSIGN(const Package shapes,
                         CompileModel(Checkpoint::Shapes(config), options, workload.sizing()));
    ASSERT_OK_AND_ASSIGN(const Estimate estimate,
                         EstimateGeneration(shapes, workload, SimulatorPlugin()));

    Plugin checked = SimulatorPlugin();
    checked.options.settings["hazard_check"] = "1";
    ASSERT_OK_AND_ASSIGN(const Package package,
                         CompileModel(Checkpoint::Seeded(config, 1), options, workload.sizing()));
    ASSERT_OK_AND_ASSIGN(Model model, Model::Load(package, checked));
    ASSERT_OK_AND_ASSIGN(const TensorMap inputs,
                         ExampleInputs(package, {.batch_size = 2,
                                                 .tokens = 5,
                                                 .decoder_tokens = type == "whisper" ? 5 : 1,
                                                 .images = workload.images,
                                                 .seed = 7}));
    ASSERT_OK_AND_ASSIGN(std::vector<Request> requests,
                         model.MakeRequests(inputs, {.max_new_tokens = 4}));
    ASSERT_OK(model.Generate(std::move(requests)));
    const GenerationUsage usage = model.TakeUsage();
    EXPECT_GT(usage.decode.counter("cycles"), 0);
    EXPECT_EQ(estimate.usage.prefill.counter("cycles"), usage.prefill.counter("cycles"));
    EXPECT_EQ(estimate.usage.decode.counter("cycles"), usage.decode.counter("cycles"));
  }
}

TEST(EstimateTest, RefusesWorkPastTheLongestSequence) {
  ASSERT_OK_AND_ASSIGN(
      const Package package,
      CompileModel(Checkpoint::Shapes(ExampleConfig("llama")), {.max_seq_len = 16}, {}));
  ASSERT_OK_AND_ASSIGN(const Estimate longest,
                       EstimateGeneration(package, {10, 7}, SimulatorPlugin()));
  EXPECT_EQ(longest.usage.decode_steps, 6);
  EXPECT_ERROR(EstimateGeneration(package, {10, 8}, SimulatorPlugin()),
               "`max_seq_len`, which is 16");
  EXPECT_ERROR(EstimateGeneration(package, {int64_t{1} << 60, 1}, SimulatorPlugin()),
               "`max_seq_len`");
}

TEST(EstimateTest, SamplesOfALongContextGiveItsCyclesWithinHalfAPercent) {
  for (const std::string type : {"llama", "gemma2", "qwen3_moe"}) {
    const Json config = Json::Object(
        {{"model_type", type}, {"num_hidden_layers", 2}, {"max_position_embeddings", 32768}});
    const Workload workload{.prompt_tokens = 20000, .new_tokens = 200};
    ASSERT_OK_AND_ASSIGN(const Package package,
                         CompileModel(Checkpoint::Shapes(config), {}, workload.sizing()));
    for (const char* preset : {"atom", "tpu-v6e"}) {
      SCOPED_TRACE(type + " on " + preset);
      Plugin device = SimulatorPlugin(preset);
      ASSERT_OK_AND_ASSIGN(const Estimate sampled, EstimateGeneration(package, workload, device));
      device.options.settings["sampling"] = "0";
      ASSERT_OK_AND_ASSIGN(const Estimate full, EstimateGeneration(package, workload, device));
      for (const auto phase : {&GenerationUsage::prefill, &GenerationUsage::decode}) {
        EXPECT_NEAR(
            (sampled.usage.*phase).counter("cycles") / (full.usage.*phase).counter("cycles"), 1,
            0.005);
      }
    }
  }
}

}  // namespace
}  // namespace npukit
