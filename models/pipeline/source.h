// Whatever users mean by "the model": a checkpoint folder, a hub id, a torch.export archive or a
// package. Public API.
#ifndef NPUKIT_MODELS_PIPELINE_SOURCE_H_
#define NPUKIT_MODELS_PIPELINE_SOURCE_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "models/checkpoint/checkpoint.h"
#include "models/compile/sizing.h"
#include "models/hub/hub.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"
#include "sdk/runtime/generation_options.h"

namespace npukit {

// How a Session, Pipeline, Predictor or Transcriber gets from a model's name to a loaded model.
struct PipelineOptions {
  Plugin device;

  // Another device for the encoder or vision tower.
  std::optional<Plugin> encoder_device;

  // Used for a checkpoint. A package keeps the options that it was compiled with.
  CompileOptions compile;

  // Told how a download from the hub is going.
  HubProgress progress;
};

class Calibrator;

class ModelSource {
 public:
  // If `hub.weights` is false, only a checkpoint's config is read. Compile then gives a package
  // whose weights have shapes and no values, which is enough to time it.
  static absl::StatusOr<ModelSource> Open(const std::string& name, const HubOptions& hub = {});

  bool is_package() const { return package_.has_value(); }

  // False for an encoder such as BERT, and for an exported program.
  bool generates() const;

  // The folder that holds the files of the tokenizer and the processor.
  const std::string& folder() const { return folder_; }

  // The contents of config.json, or a JSON null for an exported program.
  const Json& config() const { return is_package() ? package_->config : config_; }

  // From generation_config.json or, without one, from config.json.
  absl::StatusOr<GenerationOptions> GenerationDefaults() const;

  // An error if this is a package that was compiled with another value of an option in `wanted`,
  // which is compile options in their JSON form.
  absl::Status CheckCompiledWith(const Json& wanted) const;

  // Compiles a checkpoint to fit `device`, downloading any adapters. A package stays as it is.
  // With `calibration_text`, the first call also runs the model on `device`.
  absl::StatusOr<Package> Compile(CompileOptions options, Sizing sizing,
                                  const Plugin& device) const;

  // `report` is given a line of text for each step of calibration.
  void ReportCalibration(std::function<void(std::string_view)> report) {
    report_ = std::move(report);
  }

 private:
  std::string folder_;
  Json config_;
  HubOptions hub_;
  Checkpoint checkpoint_;
  std::optional<Package> package_;
  std::shared_ptr<Calibrator> calibrator_;
  std::function<void(std::string_view)> report_;
};

// Has the devices compile the package's graphs, and stores the results in the package, so that
// loading it on such devices is quick. An op or a size that a device cannot take is reported here,
// and not later, when the package is loaded.
absl::Status Precompile(Package& package, const Plugin& device, const Plugin& encoder_device);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_SOURCE_H_
