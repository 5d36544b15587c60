// How a model is cut into chunks, blocks, batches and chips must not change its logits.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "conformance/goldens/golden.h"
#include "models/blocks/attention.h"
#include "models/families/llama/llama_like.h"
#include "models/pipeline/source.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/layout.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {
namespace {

const std::vector<Golden>& Goldens() {
  static const auto* const goldens = new auto(LoadGoldens(
      {"decoders", "decoder_families", "weight_formats", "encoder_decoders", "image_text"}));
  return *goldens;
}

class InvarianceTest : public testing::TestWithParam<const char*> {
 protected:
  Golden golden_ = FindGolden(Goldens(), GetParam());
};

// A batch size below the rows of the input also reuses slots, and one above leaves padding rows.
TEST_P(InvarianceTest, SeededOptionsGiveTheGolden) {
  std::mt19937 random(7);
  const auto from_one_to = [&](int most) { return static_cast<int64_t>(1 + random() % most); };
  for (int round = 0; round < 8; ++round) {
    Json options = Json::Object({{"prefill_chunk_size", from_one_to(30)},
                                 {"kvcache_block_size", from_one_to(20)},
                                 {"batch_size", from_one_to(4)},
                                 {"tensor_parallel_size", 1 << round % 4}});
    if (round >= 4) options.Set("kvcache_partition_len", from_one_to(12));
    if (const int64_t chunk = options["prefill_chunk_size"].as_int(); round % 2 == 1)
      options.Set("prefill_chunk_sizes", Json::Array({1 + chunk / 4, (chunk + 1) / 2}));
    if (round % 3 == 0) options.Set("decoder_batch_sizes", Json::Array({1}));
    ASSERT_OK_AND_ASSIGN(const Tensor logits,
                         WithContext(golden_.Forward(CheckedSimulator(), options), options.Dump()));
    EXPECT_LT(WorstRowError(logits, golden_.expected), kFp32Bound) << options.Dump();
  }
}

TEST_P(InvarianceTest, APackageGivesTheBitsOfItsCheckpointOnAnyThreadCount) {
  const Json options = Json::Object({{"precision", "bf16"}, {"tensor_parallel_size", 2}});
  Plugin device = CheckedSimulator();
  ASSERT_OK_AND_ASSIGN(const Tensor direct, golden_.Forward(device, options));
  ASSERT_OK_AND_ASSIGN(Package package,
                       ModelSource::Open(*golden_.Folder())
                           ->Compile(*golden_.Options(options), SizingFor(golden_.inputs), device));
  ASSERT_OK(Precompile(package, device, device));
  const std::string path = MakeScratchDirectory();
  ASSERT_OK(package.Save(path));
  golden_.fields.Set("model", path);
  for (const int threads : {1, 3}) {
    device.options.host_threads = threads;
    ASSERT_OK_AND_ASSIGN(const Tensor packaged, golden_.Forward(device, Json()));
    EXPECT_EQ(packaged.ToFloats(), direct.ToFloats());
  }
}

INSTANTIATE_TEST_SUITE_P(
    , InvarianceTest,
    testing::Values("llama_left_padding", "gpt2_left_padding", "gemma3_text_left_padding",
                    "gemma3_text_mask_and_positions", "gemma3_text_table_on_host", "mistral",
                    "qwen2_window", "qwen3_headless", "midm", "rope_dynamic_19", "llama_lora",
                    "gpt2_lora", "llama_w4_group_128", "llama_w8_group_0", "packed_asymmetric",
                    "t5_gated", "bart", "whisper_128", "llava_next", "gemma3_at_8_in_chunks_of_12",
                    "phi3_left_padding", "phi3_prompt_15", "phi3_lora", "smollm3_window", "granite",
                    "olmo2_left_padding", "exaone4", "qwen3_vl_text"),
    [](const auto& info) { return std::string(info.param); });

TEST(BlockOrderTest, ShuffledBlocksOverStaleKeysGiveTheGolden) {
  const Golden golden = FindGolden(Goldens(), "gemma3_global_scaling");
  ASSERT_OK_AND_ASSIGN(
      Model model,
      golden.Load(CheckedSimulator(), Json::Object({{"batch_size", 2}, {"max_seq_len", 32}})));
  const CacheGeometry& geometry = model.decoder().geometry();
  const Tokens tokens{.ids = golden.inputs.at("input_ids").ToInts()};
  std::mt19937 random(3);
  const auto shuffled = [&](int64_t pool, int64_t count) {
    std::vector<int32_t> blocks(pool);
    std::iota(blocks.begin(), blocks.end(), 0);
    std::ranges::shuffle(blocks, random);
    blocks.resize(count);
    return blocks;
  };
  for (int64_t split = 1; split < tokens.size(); ++split) {
    CacheView cache{.blocks = shuffled(geometry.num_blocks, geometry.BlocksFor(tokens.size())),
                    .window_blocks = shuffled(geometry.num_window_blocks(), geometry.ring_blocks)};
    ASSERT_OK(model.decoder().Prefill(cache, tokens.Sub(0, split)));
    ASSERT_OK_AND_ASSIGN(const TensorMap outputs,
                         model.decoder().Prefill(cache, tokens.Sub(split, tokens.size())));
    EXPECT_LT(
        WorstRowError(outputs.at("logits"), golden.expected.Row(0).Row(golden.expected.dim(1) - 1)),
        kFp32Bound)
        << split;
  }
}

TEST(LayoutTest, ShardsWithoutThePrefixAndWithSavedBuffersGiveTheGolden) {
  for (const char* name : {"gpt2", "llama", "llama_tied_biased", "exaone"}) {
    Golden golden = FindGolden(Goldens(), name);
    const std::string stored = *golden.Folder();
    const std::string folder = MakeScratchDirectory();
    TensorMap tensors = *LoadSafetensors(JoinPath(stored, "model.safetensors"));
    tensors["model.h.0.attn.bias"] = Tensor::Zeros({DType::kBool, {1, 1, 4, 4}});
    Json map;
    for (const auto& [key, tensor] : tensors) {
      const std::string bare = key.starts_with("lm_head") ? key : key.substr(key.find('.') + 1);
      map.Set(bare, absl::StrCat("part ", map.size()));
      ASSERT_OK(
          SaveSafetensors(JoinPath(folder, map[bare].as_string()),
                          {{bare, tensor.As(map.size() % 2 == 0 ? DType::kF32 : DType::kF16)}}));
    }
    ASSERT_OK(WriteFile(JoinPath(folder, "model.safetensors.index.json"),
                        Json::Object({{"weight_map", map}}).Dump()));
    ASSERT_OK(WriteFile(JoinPath(folder, "config.json"),
                        *ReadFile(JoinPath(stored, "config.json"), 1 << 20)));
    golden.fields.Set("model", folder);
    ASSERT_OK_AND_ASSIGN(const Tensor logits, golden.Forward(CheckedSimulator(), Json()));
    EXPECT_LT(WorstRowError(logits, golden.expected), kFp32Bound) << name;
  }
}

ModelSpec DefineWideValues(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineLlamaLike(config, checkpoint, {});
  for (Layer& layer : spec.decoder.layers) {
    Attention& attention = layer.mixer.As<Attention>();
    attention.v.outputs *= 2;
    attention.o.inputs *= 2;
  }
  return spec;
}

const ArchitectureRegistration kWideValues({.model_type = "wide_values",
                                            .define = DefineWideValues});

// Each head's values stand twice in a row, and the output projection reads only the second copy.
TEST(LayoutTest, ValuesWiderThanTheKeysGiveTheGolden) {
  Golden golden = FindGolden(Goldens(), "llama");
  const std::string stored = *golden.Folder();
  Json config = *Json::Load(JoinPath(stored, "config.json"));
  const int64_t width = config["head_dim"].as_int();
  TensorMap tensors = *LoadSafetensors(JoinPath(stored, "model.safetensors"));
  for (auto& [name, matrix] : tensors) {
    if (name.ends_with("v_proj.weight")) {
      const Tensor heads = matrix.Reshaped({matrix.dim(0) / width, width, matrix.dim(1)});
      matrix = Concat(std::array{heads, heads}, 1).Reshaped({2 * matrix.dim(0), matrix.dim(1)});
    } else if (name.ends_with("o_proj.weight")) {
      const Tensor heads = matrix.Reshaped({matrix.dim(0), matrix.dim(1) / width, width});
      matrix = Pad(heads, 2, width, 0).Reshaped({matrix.dim(0), 2 * matrix.dim(1)});
    }
  }
  const std::string folder = MakeScratchDirectory();
  config.Set("model_type", "wide_values");
  ASSERT_OK(WriteFile(JoinPath(folder, "config.json"), config.Dump()));
  ASSERT_OK(SaveSafetensors(JoinPath(folder, "model.safetensors"), tensors));
  golden.fields.Set("model", folder);
  for (const int chips : {1, 2}) {
    ASSERT_OK_AND_ASSIGN(
        const Tensor logits,
        golden.Forward(CheckedSimulator(), Json::Object({{"tensor_parallel_size", chips}})));
    EXPECT_LT(WorstRowError(logits, golden.expected), kFp32Bound) << chips;
  }
}

TEST(PositionAxesTest, LaterTokensCountOnFromTheHighestPosition) {
  const Golden golden = FindGolden(Goldens(), "qwen2_vl_text");
  ASSERT_OK_AND_ASSIGN(Model model, golden.Load(CheckedSimulator(), Json()));
  const auto after_image = [&](const Tokens& next) {
    CacheView cache{.blocks = {0}};
    EXPECT_OK(model.decoder().Prefill(
        cache, {.ids = {5, 6, 7}, .axis_positions = {{0, 1, 1}, {0, 9, 1}, {0, 1, 4}}}));
    return model.decoder().Prefill(cache, next).value().at("last_hidden_state").ToFloats();
  };
  EXPECT_EQ(after_image({.ids = {8}}),
            after_image({.ids = {8}, .axis_positions = {{10}, {10}, {10}}}));
  EXPECT_NE(after_image({.ids = {8}}), after_image({.ids = {8}, .positions = {3}}));
}

TEST(PositionAxesTest, TheWrongNumberOfAxesIsRefused) {
  Golden golden = FindGolden(Goldens(), "qwen2_vl_text");
  Golden llama = FindGolden(Goldens(), "llama");
  llama.inputs["position_ids"] = golden.inputs.at("position_ids");
  EXPECT_ERROR(llama.Forward(CheckedSimulator(), Json()),
               "3 axes, and this model takes one number");
  golden.inputs["position_ids"] = golden.inputs.at("position_ids").Rows(0, 2);
  EXPECT_ERROR(golden.Forward(CheckedSimulator(), Json()), "2 axes, and this model takes 3");
}

TEST(ImageTokensTest, OnePlaceholderForEachImageGivesTheGolden) {
  Golden golden = FindGolden(Goldens(), "llava_next");
  const Tensor ids = golden.inputs.at("input_ids");
  const int32_t image = 95;
  // Each run of image tokens shrinks to one, and the row gains as much padding.
  Tensor shrunk = Tensor::Zeros({DType::kI32, ids.shape()});
  Tensor mask = Tensor::Zeros(shrunk.type());
  for (int64_t row = 0; row < ids.dim(0); ++row) {
    std::vector<int32_t> tokens = ids.Row(row).ToInts();
    std::erase(tokens, 0);
    tokens.erase(
        std::ranges::unique(tokens, [](int32_t a, int32_t b) { return a == image && b == image; })
            .begin(),
        tokens.end());
    std::ranges::copy(tokens,
                      shrunk.Row(row).mutable_values<int32_t>().last(tokens.size()).begin());
    std::ranges::fill(mask.Row(row).mutable_values<int32_t>().last(tokens.size()), 1);
  }
  golden.inputs["input_ids"] = shrunk;
  golden.inputs["attention_mask"] = mask;
  ASSERT_OK_AND_ASSIGN(const Tensor logits, golden.Forward(CheckedSimulator(), Json()));
  EXPECT_LT(WorstRowError(logits, golden.expected), kFp32Bound);

  shrunk.Row(1).mutable_values<int32_t>().back() = image;
  EXPECT_ERROR(golden.Forward(CheckedSimulator(), Json()), "the prompt has 4 image placeholders");
}

TEST(EncoderTest, CanBeCalledAloneAndOnItsOwnChips) {
  const Golden golden = FindGolden(LoadGoldens({"encoders"}), "t5_encoder");
  ASSERT_OK_AND_ASSIGN(
      const Model model,
      golden.Load(CheckedSimulator(),
                  *Json::Parse(R"({"encoder": {"device_map": [2, 3]}, "enc_max_seq_len": 40})")));
  EXPECT_EQ(model.encoder()->device().chips(), 2);
  ASSERT_OK_AND_ASSIGN(const Tensor states, model.encoder()->Run(golden.inputs));
  EXPECT_LT(WorstRowError(states, golden.expected), kFp32Bound);
}

}  // namespace
}  // namespace npukit
