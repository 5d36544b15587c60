#include "models/compile/compile.h"

#include <algorithm>

#include "models/families/architecture.h"
#include "sdk/base/testing.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

Json Example(std::string_view model_type, std::string_view changes = "{}") {
  Json config = *Json::Parse(
      FindArchitecture({Json::Object({{"model_type", model_type}}), ""}).value()->example_config);
  const Json overlay = *Json::Parse(changes);
  for (size_t i = 0; i < overlay.size(); ++i) config.Set(overlay.keys()[i], overlay.at(i));
  return config;
}

absl::StatusOr<Package> Compile(const Json& config, std::string_view options = "{}",
                                const Sizing& sizing = {}) {
  return CompileModel(Checkpoint::Shapes(config),
                      CompileOptions::FromJson(*Json::Parse(options), "").value(), sizing);
}

const Node& FindNode(const Graph& graph, std::string_view name) {
  return *std::ranges::find(graph.nodes, name, &Node::name);
}

TEST(CompileTest, EveryArchitectureCompilesWithEveryPass) {
  ASSERT_FALSE(Architectures().empty());
  for (const Architecture& architecture : Architectures()) {
    const char* options = R"({"quantization": "w4a16", "tensor_parallel_size": 4,
        "decoder_batch_sizes": [1, 3], "lora_adapters": {"a": ""}})";
    if (architecture.is_encoder_only())
      options = R"({"quantization": "w4a16", "tensor_parallel_size": 4, "batch_size": 3})";
    if (architecture.kind == ModelKind::kVision) options = R"({"batch_size": 3})";
    EXPECT_OK(Compile(Example(architecture.model_type), options)) << architecture.model_type;
  }
}

TEST(CompileTest, ChipsShareExpertsThatAreNarrowerThanABlockForEach) {
  const Json config = Example("qwen3_moe", R"({"hidden_size": 1024, "moe_intermediate_size": 256,
      "quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}})");
  ASSERT_OK_AND_ASSIGN(const Package package, Compile(config, R"({"tensor_parallel_size": 4})"));
  const Graph& graph = package.decoder.graphs.back();
  int products = 0;
  for (const Node& node : graph.nodes) {
    if (node.op != Op::kExpertLinear) continue;
    ++products;
    const TensorType& codes = graph.type(node.operands[1]);
    EXPECT_EQ(codes.bytes() / codes.dim(0), 1024 * 256 / 4) << node.name;
  }
  EXPECT_GT(products, 0);
}

TEST(CompileTest, AnOptionThatDoesNotApplyIsRefusedByName) {
  for (const auto& [model_type, options, message] :
       std::initializer_list<std::array<const char*, 3>>{
           {"bert", R"({"prefill_chunk_size": 8})", "`prefill_chunk_size` is 8, but it does not"},
           {"bert", R"({"lora_adapters": {"a": ""}})", "`lora_adapters`"},
           {"bert", R"({"output": "projection"})", "one of hidden_states, masked_lm"},
           {"roberta", R"({"max_seq_len": 65})", "from 1 to 64"},
           {"resnet", R"({"quantization": "w8a16"})", "`quantization` is \"w8a16\""},
           {"resnet", R"({"tensor_parallel_size": 2})", "`tensor_parallel_size` is 2"},
           {"resnet", R"({"device_map": [0, 1]})", "runs on one chip"},
           {"resnet", R"({"image_size": [8, 8, 3]})", "`image_size` is [8,8,3]"},
           {"wav2vec2", R"({"max_seq_len": 29})", "from 30 to"},
           {"llama", R"({"output": "masked_lm"})", "logits or hidden_states"},
           {"llama", R"({"image_size": 8})", "`image_size` is for"}}) {
    EXPECT_ERROR(Compile(Example(model_type), options), message);
  }
}

TEST(CompileTest, ASettingThatIsNotImplementedIsRefusedByName) {
  for (const auto& [model_type, changes, message] :
       std::initializer_list<std::array<const char*, 3>>{
           {"llama", R"({"model_type": "mamba"})",
            "`model_type` is \"mamba\"; the supported architectures are"},
           {"bert", R"({"position_embedding_type": "relative_key"})", "`position_embedding_type`"},
           {"bert", R"({"is_decoder": true})", "`is_decoder` is true"},
           {"bert", R"({"architectures": ["BertForMultipleChoice"]})", "set `output` to one of"},
           {"roberta", R"({"pad_token_id": 65})", "`pad_token_id` is 65"},
           {"resnet", R"({"depths": [1, 1, 1]})", "an entry for each of `hidden_sizes`"},
           {"resnet", R"({"depths": [1000, 1000]})", "the limit is 1024 layers"},
           {"wav2vec2", R"({"add_adapter": true})", "`add_adapter` is true"},
           {"wav2vec2", R"({"conv_stride": [999, 999, 999]})", "`conv_stride`"},
           {"audio-spectrogram-transformer", R"({"patch_size": 25})", "`patch_size` is 25"},
           {"llama", R"({"rope_scaling": {"type": "xpos"}})", "`rope_scaling.type` is \"xpos\""},
           {"llama", R"({"rope_scaling": {"mrope_section": [2, 3, 3]}})",
            "`rope_scaling.mrope_section`"},
           {"phi3", R"({"partial_rotary_factor": 1})", "it must hold 8 positive numbers"},
           {"phi3", R"({"rope_scaling": {"type": "linear", "factor": 2}})",
            "only default and longrope"},
           {"phi3", R"({"layer_types": ["full_attention", "full_attention"]})", "`layer_types`"},
           {"smollm3", R"({"no_rope_layers": [1]})", "`no_rope_layers` is [1]"},
           {"mixtral", R"({"num_experts_per_tok": 7})", "there are only 6 experts"},
           {"mixtral", R"({"num_experts": 5})", "another key says that there are 6 experts"},
           {"gpt_oss", R"({"swiglu_limit": 9})", "`swiglu_limit` is 9"},
           {"deepseek_v3", R"({"scoring_func": "softmax"})", "`scoring_func`"},
           {"deepseek_v3", R"({"topk_group": 5})", "`topk_group` is 5"},
           {"qwen3_next", R"({"layer_types": ["mamba", "full_attention"]})", "`layer_types`"},
           {"gemma4_text", R"({"num_kv_shared_layers": 1})", "a cache for each type of layer"},
           {"gemma4_text", R"({"use_bidirectional_attention": "all"})", "`use_bidirectional"},
           {"granite", R"({"logits_scaling": 0})", "`logits_scaling` is 0"},
           {"llama", R"({"partial_rotary_factor": 0.5})", "`partial_rotary_factor` is 0.5"},
           {"olmo2", R"({"partial_rotary_factor": 0.5})", "`partial_rotary_factor` is 0.5"},
           {"exaone4", R"({"sliding_window_pattern": "LG"})", "`sliding_window_pattern` is \"LG\""},
           {"qwen2_vl_text", R"({"head_dim": 32})", "3 sizes that add up to 16"},
           {"llama", R"({"rope_parameters": {"rope_type": "llama3", "factor": 8}})",
            "`rope_parameters.low_freq_factor` is missing"},
           {"llama", R"({"hidden_act": "relu2"})", "`hidden_act` is \"relu2\""},
           {"llama", R"({"num_key_value_heads": 3})",
            "`num_key_value_heads` is 3; it must divide 8"},
           {"llama", R"({"hidden_size": "64"})", "`hidden_size` is \"64\""},
           {"llama", R"({"num_hidden_layers": 100000})", "the limit is 1024 layers"},
           {"llama", R"({"vocab_size": 2000000000, "hidden_size": 2000000000})", "2^44"},
           {"llama", R"({"quantization_config": {"quant_method": "bitsandbytes"}})",
            "`quantization_config.quant_method` is \"bitsandbytes\""},
           {"llama", R"({"quantization_config": {"quant_method": "gptq", "bits": 3}})",
            "`quantization_config.bits` is 3"},
           {"llama", R"({"architectures": ["LlamaForSequenceClassification"]})",
            "this head is not implemented"},
           {"llama", R"({"max_position_embeddings": null})", "set max_seq_len"},
           {"gpt2", R"({"add_cross_attention": true})", "`add_cross_attention` is true"},
           {"gemma3_text", R"({"use_bidirectional_attention": true})",
            "`use_bidirectional_attention`"},
           {"qwen3", R"({"layer_types": ["full_attention", "linear_attention"]})",
            "linear_attention is not implemented"},
           {"llava_next", R"({"text_config": {"model_type": "t5"}})", "`text_config.model_type`"},
           {"llava_next", R"({"vision_feature_layer": 9})", "`vision_feature_layer` is 9"}}) {
    EXPECT_ERROR(Compile(Example(model_type, changes)), message);
  }
}

TEST(CompileTest, OptionsAreCheckedAgainstTheModel) {
  for (const auto& [options, message] : std::initializer_list<std::array<const char*, 2>>{
           {R"({"max_seq_len": 513})",
            "`max_seq_len` is 513; for this model it must be from 1 to 512"},
           {R"({"batch_size": 2, "decoder_batch_sizes": [4]})", "`decoder_batch_sizes` is [4]"},
           {R"({"tensor_parallel_size": 2, "device_map": [1, 1]})", "2 different chips"},
           {R"({"num_hidden_layers": 3})", "from 1 to 2"},
           {R"({"sliding_window": 4})", "no layer of this model slides"},
           {R"({"enc_max_seq_len": 4})", "for encoder-decoder models"}}) {
    EXPECT_ERROR(Compile(Example("gpt2"), options), message);
  }
}

TEST(CompileTest, AnInfinityThatNothingReadsIsNoError) {
  EXPECT_OK(Compile(Example("llama", R"({"time_step_limit": [0.0, Infinity]})")));
}

TEST(CompileTest, SlidingLayersGetAWindowSizedCache) {
  ASSERT_OK_AND_ASSIGN(
      const Package package,
      Compile(Example("qwen2"),
              R"({"batch_size": 2, "prefill_chunk_size": 8, "kvcache_block_size": 4})"));
  const Graph& prefill = *package.decoder.FindGraph(signature::kPrefill);
  EXPECT_EQ(FindNode(prefill, "full.0.k").type.dim(0), 2 * 512 / 4);
  // The 11 keys before a chunk and its own 8 take 5 blocks.
  EXPECT_EQ(FindNode(prefill, "window.1.k").type.dim(0), 2 * 5);
}

TEST(CompileTest, EachChunkSizeHasAGraphWithTheHeadAndOneWithout) {
  ASSERT_OK_AND_ASSIGN(const Package package,
                       Compile(Example("llama"), R"({"prefill_chunk_sizes": [32, 8]})"));
  EXPECT_EQ(package.options.prefill_chunk_size, 32);
  for (const auto& [name, heads] :
       {std::pair("prefill", 1), {"prefill_8", 1}, {"fill_cache_32", 0}, {"fill_cache_8", 0}}) {
    const Graph* const graph = package.decoder.FindGraph(name);
    ASSERT_NE(graph, nullptr) << name;
    EXPECT_EQ(std::ranges::count(graph->nodes, "lm_head.weight", &Node::name), heads) << name;
  }
  EXPECT_ERROR(
      Compile(Example("llama"), R"({"prefill_chunk_size": 4, "prefill_chunk_sizes": [8]})"),
      "each from 1 to prefill_chunk_size, 4");
}

TEST(CompileTest, WeightsHaveRoles) {
  ASSERT_OK_AND_ASSIGN(const Package package, Compile(Example("llama")));
  const WeightTable& weights = package.decoder.weights;
  EXPECT_EQ(weights.at("model.embed_tokens.weight").role, WeightRole::kTable);
  EXPECT_EQ(weights.at("model.layers.1.self_attn.k_proj.weight").role, WeightRole::kProjection);
  EXPECT_EQ(weights.at("model.norm.weight").role, WeightRole::kOther);
  EXPECT_EQ(weights.at("lm_head.weight").role, WeightRole::kHead);
}

TEST(CompileTest, ThePoolIsWhatFits) {
  ASSERT_OK_AND_ASSIGN(const Package whole, Compile(Example("llama"), R"({"batch_size": 64})"));
  const int64_t memory = whole.decoder.BytesPerChip().total() / 2;
  ASSERT_OK_AND_ASSIGN(const Package fitted, Compile(Example("llama"), R"({"batch_size": 64})",
                                                     {.memory_bytes = memory}));
  EXPECT_LE(fitted.decoder.BytesPerChip().total(), memory);
  EXPECT_GT(fitted.decoder.BytesPerChip().total(), memory * 95 / 100);
}

TEST(CompileTest, APoolThatIsCutToFitIsAsIfItHadBeenAskedFor) {
  for (const char* model_type : {"gemma2", "t5"}) {
    ASSERT_OK_AND_ASSIGN(
        const Package cut,
        Compile(Example(model_type), R"({"tensor_parallel_size": 2, "batch_size": 4})",
                {.memory_bytes = 1}));
    ASSERT_EQ(cut.options.kvcache_num_blocks, 1);
    ASSERT_OK_AND_ASSIGN(const Package asked,
                         CompileModel(Checkpoint::Shapes(Example(model_type)), cut.options));
    EXPECT_EQ(cut.decoder.graphs, asked.decoder.graphs) << model_type;
  }
}

TEST(CompileTest, TensorParallelismSplitsHeadsAndTheirCache) {
  ASSERT_OK_AND_ASSIGN(
      const Package package,
      Compile(Example("llama"), R"({"tensor_parallel_size": 8, "lora_adapters": {"a": ""}})"));
  const Graph& decode = *package.decoder.FindGraph(signature::Decode(1));
  EXPECT_EQ(FindNode(decode, "full.0.k").type.dim(1), 1);
  // Two for each layer, and as many again for the adapters of those projections.
  EXPECT_EQ(std::ranges::count(decode.nodes, Op::kAllReduce, &Node::op), 8);
  EXPECT_EQ(std::ranges::count(decode.nodes, Op::kAllGather, &Node::op), 1);
}

TEST(CompileTest, EachSubModelHasItsOwnOptions) {
  ASSERT_OK_AND_ASSIGN(
      const Package package,
      Compile(Example("t5"),
              R"({"precision": "fp16", "encoder": {"precision": "fp32", "device_map": [2, 3]}})"));
  EXPECT_EQ(package.decoder.weights.at("shared.weight").type.dtype, DType::kF16);
  EXPECT_EQ(package.encoder->weights.at("shared.weight").type.dtype, DType::kF32);
  EXPECT_EQ(package.encoder->graphs[0].chips, 2);
}

}  // namespace
}  // namespace npukit
