// Models that take images of any size: what goldens_test leaves out, and what they must refuse.
#include <filesystem>
#include <string>
#include <vector>

#include "conformance/goldens/golden.h"
#include "models/pipeline/prompt_processor.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

constexpr const char* kLandscape = "models/image/testdata/landscape.jpg";

const std::vector<Golden>& Goldens() {
  static const auto* const goldens = new auto(LoadGoldens({"any_resolution"}));
  return *goldens;
}

Golden Named(std::string_view name) { return FindGolden(Goldens(), name); }

absl::StatusOr<Tensor> Forward(const Golden& golden, std::string_view options = "{}") {
  return golden.Forward(CheckedSimulator(), Json::Parse(options).value());
}

absl::StatusOr<TensorMap> Process(const std::string& folder, const Prompt& prompt) {
  const Json config = Json::Load(JoinPath(folder, "config.json")).value();
  return PromptProcessor::Load(folder, config).value().Process(prompt);
}

// A copy of the golden's checkpoint, with one setting of its image processor changed.
std::string WithProcessorSetting(const Golden& golden, std::string_view key, const Json& value) {
  std::string folder = MakeScratchDirectory();
  std::filesystem::copy(*golden.Folder(), folder);
  const std::string path = JoinPath(folder, "processor_config.json");
  Json config = Json::Load(path).value();
  Json images = config["image_processor"];
  images.Set(key, value);
  config.Set("image_processor", images);
  EXPECT_OK(WriteFile(path, config.Dump()));
  return folder;
}

TEST(AnyResolutionTest, ChunksBatchesChipsAndGraphSizesLeaveTheGolden) {
  for (const char* name : {"qwen2_vl", "qwen2_5_vl", "qwen3_vl", "idefics3", "smolvlm"}) {
    const Golden golden = Named(name);
    for (const char* options :
         {R"({"prefill_chunk_size": 1, "batch_size": 1})",
          R"({"prefill_chunk_size": 5, "tensor_parallel_size": 2})",
          R"({"prefill_chunk_size": 19, "tensor_parallel_size": 4, "image_size": 40})",
          R"({"prefill_chunk_size": 128, "use_inputs_embeds": true})"}) {
      ASSERT_OK_AND_ASSIGN(const Tensor logits, Forward(golden, options));
      EXPECT_LT(WorstRowError(logits, golden.expected), kFp32Bound) << name << options;
    }
  }
}

TEST(AnyResolutionTest, PromptsExpandToTheIdsOfTransformers) {
  for (const Golden& golden : Goldens()) {
    if (golden.kind() != "prompt") continue;
    Prompt prompt{.text = golden.fields["text"].as_string(),
                  .chat = golden.fields["chat"].as_bool()};
    for (const Json& path : golden.fields["images"].items())
      prompt.images.push_back(path.as_string());
    ASSERT_OK_AND_ASSIGN(const TensorMap inputs, Process(*golden.Folder(), prompt));
    EXPECT_EQ(inputs.at("input_ids").ToInts(), golden.inputs.at("input_ids").ToInts()) << golden;
  }
}

TEST(AnyResolutionTest, APromptCanTurnPanAndScanOnForGemmaOnly) {
  const Golden golden = Named("gemma3_pan_and_scan_chat");
  const std::string folder = WithProcessorSetting(golden, "do_pan_and_scan", Json());
  Prompt prompt{.text = golden.fields["text"].as_string(), .images = {kLandscape}, .chat = true};
  EXPECT_EQ(Process(folder, prompt).value().at("pixel_values").dim(0), 1);
  prompt.pan_and_scan = true;
  EXPECT_EQ(Process(folder, prompt).value().at("input_ids").ToInts(),
            golden.inputs.at("input_ids").ToInts());
  EXPECT_ERROR(Process(*Named("idefics3_files_chat").Folder(), prompt), "`pan_and_scan`");
}

TEST(AnyResolutionTest, AnImagePastTheGraphsNamesImageSize) {
  // The largest image has 7 by 10 tokens of 4 pixels.
  EXPECT_OK(Forward(Named("qwen2_5_vl"), R"({"image_size": [40, 28]})"));
  EXPECT_ERROR(Forward(Named("qwen2_5_vl"), R"({"image_size": [28, 36]})"), "larger `image_size`");
  EXPECT_ERROR(Forward(Named("idefics3"), R"({"image_size": 8})"), "larger `image_size`");
  EXPECT_ERROR(Forward(Named("qwen3_vl"), R"({"image_size": 600})"), "the limit is 65536");
  EXPECT_ERROR(Forward(Named("qwen3_vl"), R"({"image_size": [8, 8, 8]})"), "`image_size` is");
  EXPECT_ERROR(Forward(Named("idefics3"), R"({"image_size": [12, 16]})"), "square tile");
  EXPECT_ERROR(Forward(Named("idefics3"), R"({"image_size": 14})"), "`scale_factor`");
}

TEST(AnyResolutionTest, VideosAndInputsThatDisagreeAreRefused) {
  const Golden original = Named("qwen2_5_vl_modules");
  const auto with = [&](const std::string& name, int64_t index, int32_t value) {
    Golden golden = original;
    const Tensor& given = golden.inputs.at(name);
    std::vector<int32_t> values = given.ToInts();
    values[index] = value;
    golden.inputs[name] = Tensor::FromInts(given.shape(), values);
    return Forward(golden);
  };
  EXPECT_ERROR(with("image_grid_thw", 0, 2), "videos are not implemented");
  EXPECT_ERROR(with("mm_token_type_ids", 0, 2), "videos are not implemented");
  EXPECT_ERROR(with("input_ids", 0, 94), "`video_token_id`");
  EXPECT_ERROR(with("mm_token_type_ids", 0, 1), "must be 1 where");
  EXPECT_ERROR(with("image_grid_thw", 1, 9), "multiple of 2");
  EXPECT_ERROR(with("image_grid_thw", 1, 8), "`pixel_values` is");
  EXPECT_ERROR(with("attention_mask", 5, 0), "none may be masked");
  for (const char* name : {"mm_token_type_ids", "image_grid_thw"}) {
    Golden golden = original;
    golden.inputs.erase(name);
    EXPECT_ERROR(Forward(golden), absl::StrCat("`", name, "` is missing"));
  }
  Golden golden = original;
  golden.inputs["pixel_values_videos"] = golden.inputs["pixel_values"];
  EXPECT_ERROR(Forward(golden), "`pixel_values_videos` is for videos");

  const Json video = Json::Parse(R"({"role": "user", "content": [{"type": "video"}]})").value();
  EXPECT_ERROR(Process(*Named("idefics3_files_chat").Folder(),
                       {.text = "And?", .chat = true, .history = {video}}),
               "videos are not implemented");
}

TEST(AnyResolutionTest, AProcessorThatDoesNotFitItsModelIsRefused) {
  const Prompt prompt{.text = "What?", .images = {kLandscape}, .chat = true};
  EXPECT_ERROR(Process(WithProcessorSetting(Named("qwen3_vl_files_chat"), "merge_size", 1), prompt),
               "`merge_size` is 1");
  EXPECT_ERROR(Process(WithProcessorSetting(Named("idefics3_files_chat"), "max_image_size",
                                            Json::Object({{"longest_edge", 8}})),
                       prompt),
               "`image_seq_len` is 9");
}

TEST(AnyResolutionTest, ATowerThatIsNotImplementedIsRefusedByName) {
  struct Case {
    const char *golden, *key, *value;
  };
  for (const auto& [name, key, value] :
       {Case{"qwen2_5_vl", "window_size", "3"},
        {"qwen2_5_vl", "out_hidden_size", "48"},
        {"qwen2_vl", "rope_parameters", R"({"rope_type": "yarn"})"},
        {"qwen3_vl", "deepstack_visual_indexes", "[1, 0]"},
        {"qwen3_vl", "deepstack_visual_indexes", "[3]"},
        {"qwen3_vl", "patch_size", "[2, 4]"},
        {"idefics3", "hidden_act", R"("mish")"}}) {
    Golden golden = Named(name);
    Json config = Json::Load(JoinPath(*golden.Folder(), "config.json")).value();
    Json vision = config["vision_config"];
    vision.Set(key, Json::Parse(value).value());
    config.Set("vision_config", vision);
    golden.fields.Set("config", config);
    EXPECT_ERROR(Forward(golden), absl::StrCat("`vision_config.", key));
  }
}

}  // namespace
}  // namespace npukit
