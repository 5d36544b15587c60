// Published configs, against sizes that are derived here from their shapes alone.
#include "tools/analysis/memory_report.h"

#include "models/compile/compile.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

MemoryReport ReportOf(std::string_view config,
                      const CompileOptions& options = {.max_seq_len = 4096}) {
  const absl::StatusOr<Package> package =
      CompileModel(Checkpoint::Shapes(Json::Parse(config).value()), options);
  EXPECT_OK(package);
  return package.ok() ? MemoryReport::Of(*package, 1000, 0) : MemoryReport();
}

// Gains and biases are left out of the derivations.
void ExpectClose(double found, double derived) { EXPECT_NEAR(found, derived, 1e-3 * derived); }

TEST(MemoryReportTest, Mixtral8x7B) {
  const MemoryReport report = ReportOf(R"({"model_type": "mixtral"})");
  const double attention = 4096.0 * (2 * 4096 + 2 * 1024 + 8);
  const double expert = 3.0 * 4096 * 14336;
  const double table = 32000.0 * 4096;
  ExpectClose(report.weight_bytes, 2 * (32 * (attention + 8 * expert) + 2 * table));
  ExpectClose(report.weight_bytes_per_token, 2 * (32 * (attention + 2 * expert) + table));
  EXPECT_EQ(report.cache_bytes_per_token, 32 * 2 * 8 * 128 * 2);
  // 1,000 tokens take 16 blocks of 64.
  EXPECT_EQ(report.needed.states, 1024 * report.cache_bytes_per_token);
}

TEST(MemoryReportTest, Qwen3With235BAnd22BActive) {
  const MemoryReport report = ReportOf(R"({"model_type": "qwen3_moe", "hidden_size": 4096,
      "head_dim": 128, "num_attention_heads": 64, "num_hidden_layers": 94,
      "moe_intermediate_size": 1536, "norm_topk_prob": true})");
  const double attention = 4096.0 * (2 * 8192 + 2 * 512 + 128);
  const double expert = 3.0 * 4096 * 1536;
  const double table = 151936.0 * 4096;
  ExpectClose(report.weight_bytes, 2 * (94 * (attention + 128 * expert) + 2 * table));
  ExpectClose(report.weight_bytes_per_token, 2 * (94 * (attention + 8 * expert) + table));
  EXPECT_EQ(report.cache_bytes_per_token, 94 * 2 * 4 * 128 * 2);
}

TEST(MemoryReportTest, GptOss120BInMxfp4) {
  const MemoryReport report = ReportOf(R"({"model_type": "gpt_oss", "quantization_config":
      {"quant_method": "mxfp4", "modules_to_not_convert": ["model.layers.*.self_attn",
       "model.layers.*.mlp.router", "model.embed_tokens", "lm_head"]}})");
  const double attention = 2 * 2880.0 * (2 * 4096 + 2 * 512 + 128);
  // Half a byte for a weight, a byte for the scale of 32, and biases in bf16.
  const double expert = 3.0 * 2880 * (2880 * 17.0 / 32 + 2);
  const double table = 2 * 201088.0 * 2880;
  ExpectClose(report.weight_bytes, 36 * (attention + 128 * expert) + 2 * table);
  ExpectClose(report.weight_bytes_per_token, 36 * (attention + 4 * expert) + table);
  EXPECT_EQ(report.cache_bytes_per_token, 18 * 2 * 8 * 64 * 2);
  EXPECT_EQ(report.window_bytes_per_token, 18 * 2 * 8 * 64 * 2);
}

TEST(MemoryReportTest, DeepSeekV3InFp8) {
  const MemoryReport report = ReportOf(R"({"model_type": "deepseek_v3", "quantization_config":
      {"quant_method": "fp8", "fmt": "e4m3", "activation_scheme": "dynamic",
       "weight_block_size": [128, 128]}})");
  // The latent's expansion is absorbed into queries and results, and so is held in bf16.
  const double attention =
      7168.0 * (1536 + 576) + 1536.0 * 128 * 192 + 128.0 * 128 * 7168 + 2 * 512.0 * 128 * 256;
  const double expert = 3.0 * 7168 * 2048;
  const double table = 2 * 129280.0 * 7168;
  const double common = 61 * attention + 3 * 9 * expert + 58 * (expert + 2 * 7168 * 256) + table;
  ExpectClose(report.weight_bytes, common + 58 * 256 * expert + table);
  ExpectClose(report.weight_bytes_per_token, common + 58 * 8 * expert);
  EXPECT_EQ(report.cache_bytes_per_token, 61 * (512 + 64) * 2);
}

TEST(MemoryReportTest, ARecurrenceHasOneStateForASequence) {
  const MemoryReport report = ReportOf(R"({"model_type": "qwen3_next"})");
  EXPECT_EQ(report.cache_bytes_per_token, 12 * 2 * 2 * 256 * 2);
  EXPECT_EQ(report.state_bytes_per_sequence, 36 * (32 * 128 * 128 * 4 + 3 * 8192 * 2));
}

}  // namespace
}  // namespace npukit
