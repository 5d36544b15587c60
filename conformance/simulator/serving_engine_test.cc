// The serving engine against the released one, on every family.
#include "sdk/serving/serving_engine.h"

#include <map>
#include <random>

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit::serving {

namespace {

Json Parsed(std::string_view text) { return Json::Parse(text).value(); }

Json Merged(Json base, const Json& top) {
  for (size_t i = 0; i < top.size(); ++i) base.Set(top.keys()[i], top.at(i));
  return base;
}

Json ConfigOf(std::string_view model_type, std::string_view changes = "{}") {
  return Merged(Parsed(FindArchitecture({Json::Object({{"model_type", model_type}}), ""})
                           .value()
                           ->example_config),
                Parsed(changes));
}

struct Loaded {
  LoadedDecoder ForEngine() { return {&model.decoder(), GraphSet::Of(package).value()}; }

  Package package;
  Model model;
};

absl::StatusOr<Loaded> Load(const Json& config, const Json& options, uint64_t seed = 1) {
  NPUKIT_ASSIGN_OR_RETURN(const CompileOptions parsed,
                          CompileOptions::FromJson(options, "options"));
  NPUKIT_ASSIGN_OR_RETURN(Package package, CompileModel(Checkpoint::Seeded(config, seed), parsed));
  Plugin device = SimulatorPlugin();
  device.options.host_threads = 1;
  NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, device));
  return Loaded{std::move(package), std::move(model)};
}

enum class Proposer : uint8_t { kNone, kNgram, kSameModel, kOtherModel };

struct Scenario {
  Json config;
  std::string_view options = "{}";
  Proposer proposer = Proposer::kNone;
  Policy policy;
  bool samples = false;
  int64_t images = 0;
  int requests = 20;
};

// Serves requests that share prefixes from a pool that is too small for them, cancels a few, and
// holds each to what the released Engine gives it alone, from a package with none of the new
// graphs.
class Traffic {
 public:
  explicit Traffic(Scenario scenario) : scenario_(std::move(scenario)) {}

  void Run() {
    const Json plain =
        Merged(Parsed(R"({"precision": "fp32", "output": "logits", "max_seq_len": 64})"),
               Parsed(scenario_.options));
    ASSERT_OK_AND_ASSIGN(
        Loaded alone,
        Load(scenario_.config, Merged(plain, Parsed(R"({"prefill_chunk_size": 64})"))));
    Json options = Merged(
        Parsed(
            R"({"decoder_batch_sizes": [1, 4], "prefill_chunk_sizes": [4, 9], "kvcache_block_size": 4,
                                     "kvcache_num_blocks": 17})"),
        plain);
    std::optional<Loaded> draft;
    if (scenario_.proposer >= Proposer::kSameModel) {
      ASSERT_OK_AND_ASSIGN(
          draft,
          Load(scenario_.proposer == Proposer::kSameModel ? scenario_.config : ConfigOf("gpt2"),
               options));
    }
    options.Set("mixed_steps", true);
    if (scenario_.proposer != Proposer::kNone) options.Set("speculative_tokens", 3);
    ASSERT_OK_AND_ASSIGN(Loaded served, Load(scenario_.config, options));
    ASSERT_OK_AND_ASSIGN(const auto engine,
                         ServingEngine::Create(
                             served.ForEngine(), scenario_.policy,
                             draft.has_value() ? std::optional(draft->ForEngine()) : std::nullopt));
    std::map<RequestId, Request> open;
    for (int left = scenario_.requests; left > 0 || !engine->idle();) {
      for (; left > 0 && open.size() < 6 && random_() % 3 != 0; --left) {
        ASSERT_OK_AND_ASSIGN(const Request request, MakeRequest(alone));
        ASSERT_OK_AND_ASSIGN(const RequestId id, engine->Submit(request));
        open[id] = request;
      }
      if (!open.empty() && random_() % 60 == 0)
        engine->Cancel(std::next(open.begin(), random_() % open.size())->first);
      for (const Served& done : engine->Step()) {
        ASSERT_OK(done.completion.status);
        ASSERT_OK_AND_ASSIGN(const auto expected,
                             alone.model.Generate({open.extract(done.completion.id).mapped()}));
        std::vector<int32_t> ids = expected[0].token_ids();
        if (done.completion.reason == FinishReason::kCancelled)
          ids.resize(done.completion.tokens.size());
        ASSERT_EQ(done.completion.token_ids(), ids) << "request " << done.completion.id;
      }
    }
    stats_ = engine->stats();
    graphs_ = served.ForEngine().graphs;
    EXPECT_TRUE(open.empty());
    EXPECT_EQ(stats_.free_blocks, stats_.blocks);
  }

  const EngineStats& stats() const { return stats_; }
  const GraphSet& graphs() const { return graphs_; }

 private:
  absl::StatusOr<Request> MakeRequest(Loaded& loaded) {
    GenerationOptions options{.max_new_tokens = static_cast<int64_t>(8 + random_() % 14),
                              .do_sample = scenario_.samples,
                              .temperature = 0.7,
                              .top_k = random_() % 4 == 0 ? 0 : 5,
                              .seed = random_(),
                              .decoder_start_token_id = 1};
    // Three prompts, whose ends then vary.
    const uint64_t kind = random_() % 3;
    NPUKIT_ASSIGN_OR_RETURN(
        TensorMap inputs,
        ExampleInputs(loaded.package, {.tokens = static_cast<int64_t>(7 + 4 * kind),
                                       .images = scenario_.images,
                                       .seed = kind}));
    // The same tokens with another image must not be taken for a prefix.
    if (scenario_.images > 0 && random_() % 2 == 0) {
      std::vector<float> pixels = inputs["pixel_values"].ToFloats();
      for (float& pixel : pixels) pixel = -pixel;
      inputs["pixel_values"] = Tensor::FromFloats(inputs["pixel_values"].shape(), pixels);
    }
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests,
                            loaded.model.MakeRequests(inputs, options));
    Request& request = requests[0];
    request.prompt.ids.back() = static_cast<int32_t>(3 + random_() % 4);
    request.sequence.adapter =
        static_cast<int32_t>(random_() % (loaded.package.options.lora_adapters.size() + 1));
    return std::move(request);
  }

  Scenario scenario_;
  std::mt19937 random_{5};
  EngineStats stats_;
  GraphSet graphs_;
};

EngineStats Serve(Scenario scenario) {
  Traffic traffic(std::move(scenario));
  traffic.Run();
  return traffic.stats();
}

std::vector<std::string_view> Generators() {
  std::vector<std::string_view> types;
  for (const Architecture& architecture : Architectures()) {
    if (!architecture.is_encoder_only() && architecture.kind != ModelKind::kSpeech)
      types.push_back(architecture.model_type);
  }
  return types;
}

class EveryFamilyTest : public testing::TestWithParam<std::string_view> {};

TEST_P(EveryFamilyTest, EachRequestGetsTheTokensThatItGetsAlone) {
  const Json config = ConfigOf(GetParam());
  const bool has_images = FindArchitecture({config, ""}).value()->kind == ModelKind::kImageText;
  Scenario scenario{
      .config = config,
      .options = has_images ? R"({"max_seq_len": 192, "kvcache_num_blocks": 48})" : "{}",
      .images = has_images,
      .requests = 12};
  Traffic traffic(scenario);
  ASSERT_NO_FATAL_FAILURE(traffic.Run());
  EXPECT_EQ(traffic.stats().cached_tokens > 0, traffic.graphs().why_no_prefix_caching().empty());
  EXPECT_EQ(traffic.stats().mixed_runs > 0, traffic.graphs().why_no_mixed_steps().empty());
  if (!traffic.graphs().why_no_speculation().empty()) return;
  scenario.proposer = has_images ? Proposer::kNgram : Proposer::kSameModel;
  scenario.requests = 6;
  const EngineStats stats = Serve(scenario);
  EXPECT_TRUE(has_images || stats.accepted_tokens > 0);
}

INSTANTIATE_TEST_SUITE_P(, EveryFamilyTest, testing::ValuesIn(Generators()), [](const auto& info) {
  std::string name(info.param);
  std::erase(name, '-');
  return name;
});

TEST(ServingEngineTest, PreemptionPrefixHitsAndSpeculationAllHappenAndChangeNothing) {
  for (const Proposer proposer : {Proposer::kNgram, Proposer::kSameModel, Proposer::kOtherModel}) {
    const EngineStats stats =
        Serve({.config = ConfigOf("llama"), .proposer = proposer, .requests = 60});
    EXPECT_GT(stats.preemptions, 0);
    EXPECT_GT(stats.cached_tokens, 0);
    EXPECT_GT(stats.proposed_tokens, 0);
    EXPECT_GT(stats.rows_sampled_on_device, 0);
    // A model that drafts for itself is always right, if its cache is.
    EXPECT_EQ(stats.accepted_tokens == stats.proposed_tokens, proposer == Proposer::kSameModel);
  }
}

TEST(ServingEngineTest, SampledTextDoesNotChangeEither) {
  const EngineStats stats =
      Serve({.config = ConfigOf("llama"), .proposer = Proposer::kSameModel, .samples = true});
  EXPECT_GT(stats.accepted_tokens, 0);
  EXPECT_LT(stats.accepted_tokens, stats.proposed_tokens);
  EXPECT_GT(stats.rows_sampled_on_device, 0);
}

TEST(ServingEngineTest, AnyTokenBudgetWorks) {
  for (const int64_t budget : {1, 3, 11, 40}) {
    Serve({.config = ConfigOf("llama"),
           .proposer = Proposer::kSameModel,
           .policy = {.token_budget = budget},
           .requests = 8});
    Serve({.config = ConfigOf("gemma3"),
           .policy = {.token_budget = budget},
           .images = 1,
           .requests = 8});
  }
}

TEST(ServingEngineTest, RejectedTokensDoNotSpoilAWindow) {
  Serve({.config = ConfigOf("gemma2", R"({"sliding_window": 4})"),
         .proposer = Proposer::kOtherModel});
}

TEST(ServingEngineTest, ARecurrenceSurvivesPreemption) {
  EXPECT_GT(Serve({.config = ConfigOf("qwen3_next")}).preemptions, 0);
}

TEST(ServingEngineTest, CrossAttentionSurvivesPreemption) {
  EXPECT_GT(Serve({.config = ConfigOf("t5"),
                   .options = R"({"kvcache_num_blocks": 8, "enc_max_seq_len": 16})"})
                .preemptions,
            0);
}

TEST(ServingEngineTest, RopeThatFollowsTheLengthSurvivesPreemption) {
  const Json dynamic = ConfigOf(
      "llama",
      R"({"max_position_embeddings": 12, "rope_scaling": {"rope_type": "dynamic", "factor": 4}})");
  EXPECT_GT(Serve({.config = dynamic}).preemptions, 0);
  Json long_rope = ConfigOf(
      "phi3",
      R"({"original_max_position_embeddings": 13, "max_position_embeddings": 64, "partial_rotary_factor": 1})");
  const size_t pairs =
      long_rope["hidden_size"].as_int() / long_rope["num_attention_heads"].as_int() / 2;
  long_rope.Set("rope_scaling",
                Json::Object({{"type", "longrope"},
                              {"short_factor", Json::Array(std::vector<Json>(pairs, 1.0))},
                              {"long_factor", Json::Array(std::vector<Json>(pairs, 5.0))}}));
  EXPECT_GT(Serve({.config = long_rope}).preemptions, 0);
}

TEST(ServingEngineTest, AdaptersDoNotShareBlocks) {
  EXPECT_GT(
      Serve({.config = ConfigOf("llama"), .options = R"({"lora_adapters": {"a": "", "b": ""}})"})
          .cached_tokens,
      0);
}

TEST(ServingEngineTest, SeveralChipsAndEmbeddingsOnTheHost) {
  for (const char* type : {"llama", "deepseek_v3"}) {
    EXPECT_GT(Serve({.config = ConfigOf(type),
                     .options = R"({"tensor_parallel_size": 2, "use_inputs_embeds": true})",
                     .proposer = Proposer::kNgram,
                     .requests = 8})
                  .mixed_runs,
              0);
  }
}

TEST(ServingEngineTest, WhatCannotApplyIsRefusedByName) {
  EXPECT_ERROR(Load(ConfigOf("qwen3_next"), Parsed(R"({"speculative_tokens": 2})")),
               "recurrent layers");
  ASSERT_OK_AND_ASSIGN(
      Loaded loaded,
      Load(ConfigOf("llama"), Parsed(R"({"kvcache_block_size": 4, "kvcache_num_blocks": 1})")));
  ASSERT_OK_AND_ASSIGN(const auto engine, ServingEngine::Create(loaded.ForEngine(), {}));
  EXPECT_ERROR(engine->Submit({.prompt = {.ids = {1, 2, 3, 4, 5}}}), "the KV pool holds 4");
  EXPECT_ERROR(engine->Submit({.prompt = {.ids = {1}}, .options = {.num_beams = 2}}),
               "beam search");
  EXPECT_ERROR(engine->Submit({.prompt = {.ids = {1, 2}, .mask = {0, 1}}}), "masked tokens");
}

}  // namespace

}  // namespace npukit::serving
