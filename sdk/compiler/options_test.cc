#include "sdk/compiler/options.h"

#include "sdk/base/testing.h"

namespace npukit {
namespace {

absl::StatusOr<CompileOptions> Read(std::string_view text) {
  return CompileOptions::FromJson(*Json::Parse(text), "o.json");
}

TEST(OptionsTest, RoundTripsThroughJson) {
  ASSERT_OK_AND_ASSIGN(const CompileOptions options,
                       Read(R"({"precision": "fp16", "dec_max_seq_len": 9,
      "decoder_batch_sizes": [1, 4], "attn_impl": "flash_attn", "lora_adapters": {"z": "a/b", "a": "c"},
      "encoder": {"device_map": [2]}})"));
  EXPECT_EQ(options.max_seq_len, 9);
  EXPECT_EQ(options.encoder->precision, Precision::kFp16);
  EXPECT_EQ(options.lora_adapters[0].name, "z");
  EXPECT_EQ(*CompileOptions::FromJson(options.ToJson(), ""), options);
}

TEST(OptionsTest, NamesWhatIsWrong) {
  EXPECT_ERROR(Read(R"({"batchsize": 2})"), "o.json: `batchsize` is 2; there is no such option");
  EXPECT_ERROR(Read(R"({"encoder": {"precision": "int8"}})"),
               "`encoder.precision` is \"int8\"; it must be one of fp32");
  EXPECT_ERROR(Read(R"({"batch_size": 0})"), "`batch_size` is 0");
  EXPECT_ERROR(Read(R"({"max_seq_len": 1, "dec_max_seq_len": 2})"), "differs");
}

}  // namespace
}  // namespace npukit
