// Runs a model that generates nothing, so that one run of its `forward` graph gives its outputs: an
// encoder such as BERT, ResNet or Wav2Vec2, or an exported PyTorch program.
#ifndef NPUKIT_MODELS_PIPELINE_FORWARD_RUNNER_H_
#define NPUKIT_MODELS_PIPELINE_FORWARD_RUNNER_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "models/pipeline/feeds.h"
#include "models/pipeline/model_runner.h"
#include "sdk/base/settings.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"

namespace npukit {

// The kind and the limits of the input that the architecture of `config` takes. It is an error if
// that architecture generates.
absl::StatusOr<EncoderInput> ReadEncoderInput(const Settings& config);

// The same for a package, checked against its graph. An exported program has no architecture, and
// gives nullopt.
absl::StatusOr<std::optional<EncoderInput>> ReadEncoderInput(const Package& package);

// For an exported program, the runner takes exactly the graph's inputs. For an encoder it takes any
// number of rows under transformers' names, and pads and batches them to fit the graph.
absl::StatusOr<std::unique_ptr<ModelRunner>> LoadForwardRunner(const Package& package,
                                                               const Plugin& device);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_FORWARD_RUNNER_H_
