// A compiled package, loaded on a device. It takes and gives tensors, under the names that
// transformers uses. Public API.
//
//   auto model = Model::Load(*Package::Open("out"), SimulatorPlugin());
//   auto outputs = model->Forward({{"input_ids", Tensor::FromInts({1, 3}, ids)}});
//
// To schedule requests on it as they arrive, give its decoder() to an Engine. To start from a
// model's name and from text, images or audio, use Session.
#ifndef NPUKIT_MODELS_PIPELINE_MODEL_H_
#define NPUKIT_MODELS_PIPELINE_MODEL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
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

class ModelRunner;

struct ForwardOptions {
  // How many positions, padding included, go through prefill. The rest go through decode, one at a
  // time. By default all are prefilled. An encoder-decoder model always decodes every position.
  std::optional<int64_t> prefill_tokens;
};

// It serves one call at a time.
class Model {
 public:
  // Opens the devices for the chips that the package names. The encoder shares the decoder's device
  // unless it is given its own, or the package places it on other chips.
  static absl::StatusOr<Model> Load(const Package& package, const Plugin& device,
                                    const std::optional<Plugin>& encoder_device = {});

  // The decoder and the encoder keep their addresses when the model moves.
  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model();

  // A model that generates is run with teacher forcing. It gives "logits" [batch, positions, vocab]
  // for the last prefilled position and each decoded one or, without a head, "last_hidden_state"
  // for every position. An encoder such as BERT gives the outputs of its class in transformers, and
  // an exported program gives those of its graph.
  absl::StatusOr<TensorMap> Forward(const TensorMap& inputs, const ForwardOptions& options = {});

  // As Forward, for an encoder such as BERT and inputs of different lengths, which share batches.
  // It gives the outputs of each row of each of `inputs`, without the batch axis.
  absl::StatusOr<std::vector<TensorMap>> ForwardRows(std::span<const TensorMap> inputs);

  // A request for each row of `inputs`, without its left padding. This runs the model's encoder or
  // vision tower, if it has one.
  absl::StatusOr<std::vector<Request>> MakeRequests(const TensorMap& inputs,
                                                    const GenerationOptions& options);

  // Runs the requests to their end on an Engine of its own, as many at once as fit. The results are
  // in the order of the requests.
  absl::StatusOr<std::vector<Completion>> Generate(std::vector<Request> requests);

  // True for a model that generates nothing and has no decoder: an encoder such as BERT, or an
  // exported program.
  bool is_one_pass() const;

  // The decoder's device, or the only device of a model that has no decoder.
  const Device& device() const;

  // Call it only if is_one_pass() is false.
  Decoder& decoder();

  // The encoder or vision tower that feeds the decoder. Null if there is none.
  const Encoder* encoder() const;

  // The time that MakeRequests and Generate have taken since the last call of this. For a model
  // that generates nothing, it is that of Forward and ForwardRows, counted as prefill.
  GenerationUsage TakeUsage();

 private:
  explicit Model(std::unique_ptr<ModelRunner> runner);

  std::unique_ptr<ModelRunner> runner_;
};

// The sizes that a package needs for `inputs`.
Sizing SizingFor(const TensorMap& inputs);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_MODEL_H_
