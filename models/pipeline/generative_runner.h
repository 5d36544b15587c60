// Runs a model that generates: a decoder, with its encoder or vision tower if it has one.
#ifndef NPUKIT_MODELS_PIPELINE_GENERATIVE_RUNNER_H_
#define NPUKIT_MODELS_PIPELINE_GENERATIVE_RUNNER_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "models/pipeline/model_runner.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"

namespace npukit {

// The encoder shares the decoder's device unless it is given its own, or the package places it on
// other chips.
absl::StatusOr<std::unique_ptr<ModelRunner>> LoadGenerativeRunner(
    const Package& package, const Plugin& device, const std::optional<Plugin>& encoder_device);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_GENERATIVE_RUNNER_H_
