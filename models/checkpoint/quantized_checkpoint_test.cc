#include "models/checkpoint/quantized_checkpoint.h"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {

namespace {

using enum DType;
using Read = absl::StatusOr<std::optional<QuantizedProjection>>;

constexpr std::string_view kFp8 = R"({"quant_method": "fp8", "weight_block_size": [16, 32]})";
constexpr std::string_view kGptq = R"({"quant_method": "gptq", "bits": 4, "group_size": 32})";

Json ConfigWith(std::string_view quantization) {
  return Json::Object({{"quantization_config", Json::Parse(quantization).value()}});
}

Read ReadMatrix(const Checkpoint& checkpoint, const StoredMatrix& matrix,
                Precision precision = Precision::kBf16) {
  NPUKIT_ASSIGN_OR_RETURN(const QuantizedCheckpoint quantized,
                          QuantizedCheckpoint::Open(checkpoint, {.precision = precision}));
  return quantized.Read(matrix);
}

// Reads the matrix "m", of 24 rows of 64, from tensors of zeros.
Read ReadStored(std::string_view quantization, const std::map<std::string, TensorType>& types) {
  const std::string folder = MakeScratchDirectory();
  TensorMap tensors;
  for (const auto& [name, type] : types) tensors[name] = Tensor::Zeros(type);
  NPUKIT_RETURN_IF_ERROR(SaveSafetensors(JoinPath(folder, "model.safetensors"), tensors));
  NPUKIT_RETURN_IF_ERROR(
      WriteFile(JoinPath(folder, "config.json"), ConfigWith(quantization).Dump()));
  NPUKIT_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(folder));
  return ReadMatrix(checkpoint, {"m.weight", 24, 64});
}

// The types that the config alone implies for a projection of 576 rows of 7168.
std::string Implied(std::string_view quantization, const std::string& module,
                    WeightRole role = WeightRole::kProjection) {
  const Read read = ReadMatrix(Checkpoint::Shapes(ConfigWith(quantization)),
                               {module + ".weight", 576, 7168, 0, role});
  if (!read.ok()) return std::string(read.status().message());
  if (!read->has_value()) return "floats";
  return absl::StrCat(ToString((*read)->weight.codes.type), " ",
                      ToString((*read)->weight.scales.type));
}

TEST(QuantizedCheckpointTest, TensorsThatDisagreeWithTheConfigAreNamed) {
  const TensorType codes{kF8E4M3, {24, 64}};
  EXPECT_OK(ReadStored(kFp8, {{"m.weight", codes}, {"m.weight_scale_inv", {kF32, {2, 2}}}}));
  EXPECT_ERROR(ReadStored(kFp8, {{"m.weight", codes}, {"m.weight_scale_inv", {kF32, {3, 2}}}}),
               "m.weight_scale_inv has shape [3,2], but config.json implies [2,2]");
  EXPECT_ERROR(ReadStored(kFp8, {{"m.weight", codes}}), "m.weight_scale [2,2] is missing");
  EXPECT_ERROR(
      ReadStored(kFp8, {{"m.weight", {kBF16, {24, 64}}}, {"m.weight_scale_inv", {kF32, {2, 2}}}}),
      "m.weight is bf16");
  EXPECT_ERROR(ReadStored(R"({"quant_method": "fp8", "weight_block_size": [16, 64]})",
                          {{"m.weight", codes}, {"m.weight_scale_inv", {kF32, {1, 2}}}}),
               "m.weight_scale_inv has shape [1,2]");
  EXPECT_ERROR(ReadStored("null", {{"m.weight", codes}}), "m.weight is quantized");
  std::map<std::string, TensorType> gptq = {
      {"m.qweight", {kI32, {8, 24}}}, {"m.scales", {kF16, {2, 24}}}, {"m.qzeros", {kI32, {2, 3}}}};
  EXPECT_OK(ReadStored(kGptq, gptq));
  EXPECT_ERROR(ReadStored(R"({"quant_method": "gptq", "bits": 8, "group_size": 32})", gptq),
               "m.qweight has shape");
  EXPECT_ERROR(ReadStored(R"({"quant_method": "gptq", "group_size": 32, "desc_act": true})", gptq),
               "m.g_idx");
  gptq["m.g_idx"] = {kI32, {64}};
  EXPECT_ERROR(ReadStored(kGptq, gptq), "m.g_idx does not deal 64 columns into groups of 32");
}

TEST(QuantizedCheckpointTest, TheConfigAloneGivesTheTypes) {
  // DeepSeek-V3's, whose matrix of this shape ends in half a block.
  EXPECT_EQ(
      Implied(R"({"quant_method": "fp8", "fmt": "e4m3", "weight_block_size": [128, 128]})", "m"),
      "u8[576,7168] f32[5,56]");
  constexpr std::string_view kMxfp4 = R"({"quant_method": "mxfp4"})";
  EXPECT_EQ(Implied(kMxfp4, "m", WeightRole::kExpert), "u8[576,3584] f8_e8m0[576,224]");
  EXPECT_EQ(Implied(kMxfp4, "m"), "floats");
  constexpr std::string_view kModelOpt =
      R"({"quant_algo": "NVFP4", "exclude_modules": ["layers.1.mlp*", "gate"]})";
  EXPECT_EQ(Implied(kModelOpt, "model.layers.1.mlp.up_proj"), "floats");
  EXPECT_EQ(Implied(kModelOpt, "model.layers.11.mlp.gate_proj"), "u8[576,3584] f8_e4m3[576,448]");
  EXPECT_EQ(Implied(kModelOpt, "router", WeightRole::kRouter), "floats");
  constexpr std::string_view kDynamic =
      R"({"quant_method": "gptq", "dynamic": {"-:.*attn": {}, "+:.*down": {"bits": 8}}})";
  EXPECT_EQ(Implied(kDynamic, "l.attn.q"), "floats");
  EXPECT_EQ(Implied(kDynamic, "l.down"), "u8[576,7168] f32[576,56]");
  EXPECT_EQ(Implied(kDynamic, "l.up"), "u8[576,3584] f32[576,56]");
}

TEST(QuantizedCheckpointTest, ActivationsAreRoundedOnlyBelowFp32) {
  const Checkpoint checkpoint = Checkpoint::Shapes(ConfigWith(kFp8));
  const StoredMatrix matrix{"m.weight", 24, 64, 0, WeightRole::kProjection};
  EXPECT_EQ(ReadMatrix(checkpoint, matrix).value()->activations,
            (ActivationFormat{"e4m3", "f32", 32}));
  EXPECT_FALSE(ReadMatrix(checkpoint, matrix, Precision::kFp32).value()->activations.has_value());
}

TEST(QuantizedCheckpointTest, WhatIsNotImplementedIsRefusedByName) {
  for (
      const auto& [quantization, key] : std::initializer_list<std::pair<const char*, const char*>>{
          {R"({"quant_method": "awq", "version": "gemv"})", "version` is"},
          {R"({"quant_method": "gptq", "checkpoint_format": "marlin"})", "checkpoint_format` is"},
          {R"({"quant_method": "gptq", "dynamic": {"-:(": {}}})", "not a regular expression"},
          {R"({"quant_method": "fp8", "weight_block_size": [128, 0]})", "weight_block_size` is"},
          {R"({"quant_algo": "W4A8_AWQ"})", "quant_algo` is"},
          {R"({"quant_method": "compressed-tensors", "format": "marlin-24", "config_groups": {"a": {}}})",
           "format` is"},
          {R"({"quant_method": "compressed-tensors", "format": "int-quantized", "config_groups":
                {"a": {"weights": {"num_bits": 8}, "input_activations": {"symmetric": false}}}})",
           "input_activations.symmetric` is"}}) {
    EXPECT_THAT(Implied(quantization, "m"), testing::HasSubstr(key));
  }
}

}  // namespace

}  // namespace npukit
