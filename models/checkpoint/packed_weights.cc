#include "models/checkpoint/packed_weights.h"

#include <vector>

#include "sdk/base/member_names.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

int64_t WordsFor(int64_t count, int64_t bits) { return (count * bits + 31) / 32; }

// Values are offset to be unsigned and packed from the low bits of little-endian words, so the
// bytes already are the codes that the op takes.
Tensor Codes(const Tensor& words, const TensorType& type) {
  const Tensor bytes = Tensor::View({DType::kU8, {words.dim(0), words.dim(1) * 4}},
                                    words.bytes().data(), std::make_shared<Tensor>(words));
  return bytes.type() == type ? bytes : Slice(bytes, 1, 0, type.dim(1));
}

// Newer releases pack zero points down the rows; older ones store them as signed bytes.
Tensor ZeroPoints(const Tensor& stored, const TensorType& type, int64_t bits) {
  const std::vector<int32_t> values = stored.ToInts();
  Tensor result = Tensor::Uninitialized(type);
  const std::span<uint8_t> out = result.mutable_values<uint8_t>();
  const int64_t groups = type.dim(1);
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    const int64_t bit = i / groups * bits;
    out[i] = stored.dtype() == DType::kI8
                 ? values[i] + (1 << (bits - 1))
                 : values[bit / 32 * groups + i % groups] >> (bit % 32) & ((1 << bits) - 1);
  }
  return result;
}

}  // namespace

std::optional<QuantizationScheme> ReadPackedScheme(const Settings& config) {
  if (!config.Has("quantization_config")) return std::nullopt;
  const Settings root = config.Child("quantization_config");
  root.Require("quant_method", "compressed-tensors");
  root.Require("format", "pack-quantized");
  root.Require("kv_cache_scheme", Json());
  for (const char* key : {"sparsity_config", "transform_config"}) {
    if (root.json()[key].size() > 0) root.Require(key, Json());
  }
  const Settings groups = root.Child("config_groups");
  if (groups.json().keys().empty()) root.Reject("config_groups", "it must describe the weights");
  QuantizationScheme scheme;
  for (const std::string& name : MemberNames(groups)) {
    const Settings group = groups.Child(name);
    group.Require("input_activations", Json());
    group.Require("output_activations", Json());
    const Settings weights = group.Child("weights");
    weights.Require("type", "int");
    if (weights.json()["num_bits"] != Json(8)) weights.Require("num_bits", 4);
    const bool by_channel = weights.String("strategy", "group") == "channel";
    if (!by_channel) weights.Require("strategy", "group");
    scheme = {weights.Int("num_bits", 4) == 8 ? 8 : 4, by_channel ? 0 : weights.Size("group_size")};
  }
  return scheme;
}

bool IsPacked(const Checkpoint& checkpoint, const std::string& module) {
  return checkpoint.Has(module + ".weight_packed");
}

absl::StatusOr<PackedWeights> GetPackedWeights(const Checkpoint& checkpoint,
                                               const std::string& module, int64_t outputs,
                                               int64_t inputs) {
  if (checkpoint.Has(module + ".weight_g_idx")) {
    return Unsupported(module,
                       ".weight_g_idx: `actorder` \"group\" is not implemented; use \"weight\"");
  }
  const auto last_size = [&](const char* suffix) -> int64_t {
    const std::optional<TensorType> type = checkpoint.TypeOf(module + suffix);
    return type.has_value() && type->rank() > 0 ? type->dim(-1) : 1;
  };
  const int64_t bits = last_size(".weight_packed") == WordsFor(inputs, 8) ? 8 : 4;
  const int64_t groups = last_size(".weight_scale");
  if (groups < 1 || inputs % groups != 0) {
    return InvalidArgument(module, ".weight_scale has ", groups, " groups, which do not divide ",
                           inputs, " inputs");
  }
  const std::string name = module + ".weight_zero_point";
  const QuantizedType type{.element = FindElementFormat(kIntegerElement, bits),
                           .block_columns = inputs / groups,
                           .has_zero_points = checkpoint.Has(name)};
  const TensorType codes = type.CodesType({outputs, inputs});
  const TensorType scales = type.ScalesType({outputs, inputs});
  const TensorType zeros{DType::kU8, scales.shape};
  NPUKIT_ASSIGN_OR_RETURN(const Weight words,
                          checkpoint.Get(module + ".weight_packed",
                                         {DType::kI32, {outputs, WordsFor(inputs, bits)}}, {}));
  PackedWeights packed{type,
                       words.Derive(codes, [codes](const Tensor& x) { return Codes(x, codes); })};
  NPUKIT_ASSIGN_OR_RETURN(packed.scales, checkpoint.Get(module + ".weight_scale", scales, {}));

  if (const std::optional<TensorType> found = checkpoint.TypeOf(name)) {
    const TensorType expected =
        found->dtype == DType::kI8
            ? TensorType{DType::kI8, zeros.shape}
            : TensorType{DType::kI32, {WordsFor(outputs, bits), zeros.dim(1)}};
    NPUKIT_ASSIGN_OR_RETURN(const Weight stored, checkpoint.Get(name, expected, {}));
    packed.zero_points =
        stored.Derive(zeros, [zeros, bits](const Tensor& x) { return ZeroPoints(x, zeros, bits); });
  }
  return packed;
}

}  // namespace npukit
