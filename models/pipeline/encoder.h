// A model's encoder or vision tower, which can be called alone. Public API.
#ifndef NPUKIT_MODELS_PIPELINE_ENCODER_H_
#define NPUKIT_MODELS_PIPELINE_ENCODER_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/device/device.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/runtime/sequences.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

class Encoder {
 public:
  static absl::StatusOr<Encoder> Load(const Module& module, const Device& device);

  const Device& device() const { return module_.device(); }

  // The name and the type of what it takes, for a batch of one: "input_ids", "input_features" or
  // "pixel_values". A tower for images of any size takes "patches", up to this type's length.
  const std::string& input_name() const { return input_name_; }
  const TensorType& input_type() const { return input_type_; }

  // Takes a batch under input_name(), and for token ids an optional "attention_mask". Gives
  // f32[batch,length,hidden]. A vision tower's features are already projected to the decoder's
  // width. A tower that takes "patches" runs one image at a time, and needs every input of its
  // graph, each [1,patches,...]: see docs/image-text.md.
  absl::StatusOr<Tensor> Run(const TensorMap& inputs) const;

  // As Run, but gives each row's result as the options that open a sequence of the decoder on it.
  // Both also take "adapter_ids".
  absl::StatusOr<std::vector<SequenceOptions>> RunForDecoder(const TensorMap& inputs) const;

 private:
  absl::StatusOr<SequenceOptions> RunText(std::vector<int32_t> ids, std::span<const int32_t> mask,
                                          int32_t adapter) const;
  absl::StatusOr<SequenceOptions> RunRow(TensorMap inputs, int32_t adapter) const;

  absl::Status FindPatchGraphs(const Module& module);
  absl::StatusOr<Tensor> RunPatches(const TensorMap& inputs) const;

  LoadedModule module_;
  std::string input_name_;
  TensorType input_type_;
  int64_t vocab_size_ = 0;

  // The graphs that take "patches", by their length.
  std::map<int64_t, std::string> patch_graphs_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_ENCODER_H_
