// What a checkpoint's config says of its quantized matrices, in the dialect of whichever tool wrote
// it: transformers' fp8 and mxfp4, compressed-tensors, ModelOpt, AWQ or GPTQ.
#ifndef NPUKIT_MODELS_CHECKPOINT_QUANTIZATION_CONFIG_H_
#define NPUKIT_MODELS_CHECKPOINT_QUANTIZATION_CONFIG_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/checkpoint/checkpoint.h"
#include "sdk/compiler/options.h"
#include "sdk/compiler/quantized_product.h"
#include "sdk/quant/quantized_type.h"

namespace npukit {

// How one matrix is stored.
struct StoredFormat {
  // The names and the layout of its tensors.
  enum class Container : uint8_t {
    kPlain,   // `weight` has a byte for each code, or for each two.
    kPacked,  // `weight_packed` of compressed-tensors.
    kBlocks,  // `_blocks` and `_scales` of gpt-oss.
    kAwq,
    kGptq,
  };

  Container container = Container::kPlain;
  const ElementFormat* element = nullptr;

  // The weights that share a scale; 0 for all rows, or all columns.
  int64_t block_rows = 1;
  int64_t block_columns = 0;

  // Whether the config leaves the block open, so that the stored scales decide.
  bool block_is_open = false;

  DType scale = DType::kF32;
  bool has_zero_points = false;

  // Added to each stored zero point.
  int zero_point_offset = 0;

  // Whether the config says that a block's columns are scattered over the row.
  bool is_reordered = false;

  // Whether the model was made to run with rounded activations, and how. At fp32 they are left
  // alone, and `activations` is absent.
  bool has_activations = false;
  std::optional<ActivationFormat> activations;
  bool has_activation_scale = false;

  bool operator==(const StoredFormat& other) const = default;
};

// The value of the option `quantization` that is nearest to a format.
Quantization QuantizationOf(const StoredFormat& format);

struct QuantizationConfig {
  using Matcher = std::function<bool(const std::string& module)>;

  struct Rule {
    Matcher matches;
    StoredFormat format;
  };

  // From `quantization_config`, or else from ModelOpt's hf_quant_config.json. A float checkpoint
  // has no rules. What is not implemented is refused by name.
  static absl::StatusOr<QuantizationConfig> Read(const Checkpoint& checkpoint, Precision precision);

  // The format of the first rule that matches, or null. It takes no notice of `ignored`.
  const StoredFormat* FormatOf(const std::string& module) const;

  bool Ignores(const std::string& module) const;

  std::vector<Rule> rules;
  std::vector<Matcher> ignored;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_QUANTIZATION_CONFIG_H_
