// What a model is compiled with. docs/sdk.md explains each option. Public API.
#ifndef NPUKIT_SDK_COMPILER_OPTIONS_H_
#define NPUKIT_SDK_COMPILER_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit {

enum class Precision : uint8_t { kFp32, kBf16, kFp16 };
enum class Quantization : uint8_t { kNone, kW4A16, kW8A16, kFp8, kW8A8, kMxfp4, kNvfp4, kW4A4 };

// How scales and zero points are chosen: by the least error, or from each block's largest
// magnitude.
enum class QuantizationMethod : uint8_t { kSearch, kAbsmax };

// The type of the KV cache. By default it has the model's precision.
enum class KvPrecision : uint8_t { kAuto, kFp8 };
enum class AttentionImpl : uint8_t { kEager, kFlash };

// The head that a model is compiled with. Those after the first three are for text encoders.
enum class DecoderOutput : uint8_t {
  kAuto,
  kLogits,
  kHiddenStates,
  kMaskedLm,
  kSequenceClassification,
  kTokenClassification,
  kQuestionAnswering,
  kProjection
};

// "fp32", "bf16" or "fp16".
std::string_view NameOf(Precision precision);

// As the `output` option spells it.
std::string_view NameOf(DecoderOutput output);

// What each sub-model chooses for itself.
struct ModuleOptions {
  Precision precision = Precision::kBf16;
  Quantization quantization = Quantization::kNone;
  int64_t quantization_group_size = 0;
  int64_t tensor_parallel_size = 0;
  std::vector<int64_t> device_map;
  int64_t num_hidden_layers = 0;
  QuantizationMethod quantization_method = QuantizationMethod::kSearch;

  // The groups of a graph's chips among which whole experts are dealt out.
  int64_t expert_parallel_size = 0;

  // The stages that the layers are cut into, each on `tensor_parallel_size` chips of its own.
  int64_t pipeline_parallel_size = 0;

  bool operator==(const ModuleOptions& other) const = default;
};

struct LoraAdapter {
  std::string name;

  // A PEFT folder or hub id.
  std::string path;

  bool operator==(const LoraAdapter& other) const = default;
};

// Zero or empty means "from the model and the inputs". A package records the values that were used.
struct CompileOptions {
  // The keys are the field names, with those of `decoder` at the top level. An unknown key is an
  // error, which `source` is named in.
  static absl::StatusOr<CompileOptions> FromJson(const Json& json, const std::string& source);
  Json ToJson() const;

  ModuleOptions decoder;

  // The encoder or vision tower. By default it has the decoder's precision and chips.
  std::optional<ModuleOptions> encoder;

  int64_t batch_size = 0;
  std::vector<int64_t> decoder_batch_sizes;
  int64_t max_seq_len = 0;
  int64_t enc_max_seq_len = 0;
  int64_t prefill_chunk_size = 0;
  AttentionImpl attn_impl = AttentionImpl::kEager;
  int64_t kvcache_partition_len = 0;
  int64_t kvcache_block_size = 0;
  int64_t kvcache_num_blocks = 0;
  int64_t sliding_window = 0;
  bool use_inputs_embeds = false;
  bool token_timestamps = false;
  DecoderOutput output = DecoderOutput::kAuto;

  // Their ids count from 1, in this order. Id 0 is the base model.
  std::vector<LoraAdapter> lora_adapters;

  // Of a model that takes images of any size: {height, width}, or the side of a square.
  std::vector<int64_t> image_size;

  KvPrecision kv_precision = KvPrecision::kAuto;

  // Whether a prefill gives the logits of every position, and not only those of the last.
  bool all_logits = false;

  // A text file on which the decoder's quantization is calibrated.
  std::string calibration_text;

  // A prefill graph for each of these sizes, beside the largest, which is `prefill_chunk_size`.
  std::vector<int64_t> prefill_chunk_sizes;

  // For serving: graphs that decode a batch and prefill a chunk in one pass over the weights.
  bool mixed_steps = false;

  // For serving: graphs that check this many proposed tokens of each sequence in one step.
  int64_t speculative_tokens = 0;

  bool operator==(const CompileOptions& other) const = default;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_OPTIONS_H_
