#ifndef NPUKIT_TOOLS_CLI_MODEL_FLAGS_H_
#define NPUKIT_TOOLS_CLI_MODEL_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/source.h"
#include "sdk/compiler/options.h"
#include "tools/cli/command.h"
#include "tools/cli/device_flags.h"

namespace npukit {

// A model as the command line describes it, before it is compiled.
struct ModelSetup {
  absl::StatusOr<Package> Compile(const Sizing& sizing = {}) const {
    return source.Compile(options, sizing, device);
  }

  PipelineOptions ToPipelineOptions() const {
    return {.device = device, .encoder_device = encoder_device, .compile = options};
  }

  ModelSource source;
  CompileOptions options;
  Plugin device;
  std::optional<Plugin> encoder_device;
};

// MODEL, the device and every compile option.
class ModelFlags {
 public:
  // The parser does not require MODEL, since `run` has a built-in one. Open does require it.
  void Declare(Flags& flags);

  const std::string& model() const { return model_; }
  const DeviceFlags& device() const { return device_; }

  // The options of the --config file, overridden by the flags.
  absl::StatusOr<CompileOptions> Options() const;

  // Downloads what is needed, with progress on stderr.
  absl::StatusOr<ModelSetup> Open(HubOptions hub = {}) const;

 private:
  absl::StatusOr<Json> Merged() const;

  std::string model_;
  DeviceFlags device_;
  std::string encoder_device_;
  std::string config_path_;
  std::vector<std::string> adapters_;
  Json given_ = Json::Object();
  Json given_for_encoder_ = Json::Object();
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_MODEL_FLAGS_H_
