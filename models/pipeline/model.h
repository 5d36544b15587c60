// A package on a device, which takes tensors named as transformers names them. Public API.
#ifndef NPUKIT_MODELS_PIPELINE_MODEL_H_
#define NPUKIT_MODELS_PIPELINE_MODEL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "models/compile/sizing.h"
#include "models/pipeline/encoder.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"
#include "sdk/runtime/decoder.h"
#include "sdk/runtime/request.h"
#include "sdk/runtime/usage.h"

namespace npukit {

class ImageTextProcessor;
class OnePass;

struct ForwardOptions {
  // How many positions, padding included, go through prefill; the rest go through decode. All by
  // default. An encoder-decoder model decodes every position.
  std::optional<int64_t> prefill_tokens;
};

// One call at a time.
class Model {
 public:
  // Opens the devices for the chips that the package names. The encoder shares the decoder's device
  // unless it is given its own, or other chips.
  static absl::StatusOr<Model> Load(const Package& package, const Plugin& device,
                                    const std::optional<Plugin>& encoder_device = {});

  // Teacher forcing. Gives "logits" [batch, positions, vocab] for the last prefilled position and
  // each decoded one or, without a head, "last_hidden_state" for every position. A model that runs
  // in one pass gives what transformers' class does, and an exported program its graph's outputs.
  absl::StatusOr<TensorMap> Forward(const TensorMap& inputs, const ForwardOptions& options = {});

  // A request for each row of `inputs`, without its left padding. This runs the encoder.
  absl::StatusOr<std::vector<Request>> MakeRequests(const TensorMap& inputs,
                                                    const GenerationOptions& options);

  // Runs the requests to their end, as many at once as fit. The results are in their order.
  absl::StatusOr<std::vector<Completion>> Generate(std::vector<Request> requests);

  // A model that runs in one pass does not generate, and has no decoder.
  bool is_one_pass() const { return one_pass_ != nullptr; }

  // The decoder's, if there is one.
  const Device& device() const;

  Decoder& decoder() { return *decoder_; }

  // Null if the model has none.
  const Encoder* encoder() const { return encoder_.get(); }

  // What MakeRequests and Generate have taken since the last call of this. The Forward of a model
  // that runs in one pass counts too, as prefill.
  GenerationUsage TakeUsage() { return std::exchange(usage_, {}); }

 private:
  Model() = default;

  absl::StatusOr<std::vector<Request>> ReadPrompts(const TensorMap& inputs) const;
  absl::StatusOr<std::vector<Request>> ReadPairs(const TensorMap& inputs,
                                                 std::optional<int64_t> start_token) const;

  // These stay in place when the model moves, since engines refer to them.
  std::unique_ptr<Decoder> decoder_;
  std::unique_ptr<Encoder> encoder_;
  std::shared_ptr<const ImageTextProcessor> images_;
  std::shared_ptr<const OnePass> one_pass_;
  GenerationUsage usage_;
};

// The sizes that a package needs for `inputs`.
Sizing SizingFor(const TensorMap& inputs);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_MODEL_H_
