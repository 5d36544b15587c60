#include "models/pipeline/source.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/adapter_base.h"
#include "models/pipeline/calibration.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/compiler/legalization.h"
#include "sdk/frontend/torch_export.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/runtime/signature_check.h"

namespace npukit {
namespace {

absl::Status PrecompileModule(Module& module, const Plugin& plugin, const ModuleOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenDevice(plugin, options));
  NPUKIT_RETURN_IF_ERROR(CheckFits(module, device));
  module.device_fingerprint = device.info().fingerprint;
  NPUKIT_ASSIGN_OR_RETURN(const std::optional<Module> legal, Legalize(module, device.info()));
  for (const Graph& graph : legal.has_value() ? legal->graphs : module.graphs) {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, device.Compile(graph));
    NPUKIT_ASSIGN_OR_RETURN(module.executables[graph.name], executable.Serialize());
  }
  return absl::OkStatus();
}

bool HasAll(const Json& list, const Json& wanted) {
  const std::vector<Json>& items = list.items();
  return std::ranges::all_of(wanted.items(),
                             [&](const Json& item) { return std::ranges::count(items, item) > 0; });
}

bool Meets(std::string_view key, const Json& found, const Json& wanted) {
  if (key == "decoder_batch_sizes" || key == "prefill_chunk_sizes") return HasAll(found, wanted);
  if (key != "image_size") return found == wanted;
  // One side stands for a square.
  const auto sides = [](const Json& size) {
    const Json& side = size.is_array() ? size.at(0) : size;
    return size.size() > 1 ? size : Json::Array({side, side});
  };
  return sides(found) == sides(wanted);
}

absl::Status CheckSubset(const Json& wanted, const Json& actual, const std::string& folder) {
  for (size_t i = 0; i < wanted.keys().size(); ++i) {
    const std::string& key = wanted.keys()[i];
    const Json& found = actual[key == "dec_max_seq_len" ? "max_seq_len" : key];
    if (key == "encoder") {
      NPUKIT_RETURN_IF_ERROR(CheckSubset(wanted.at(i), found, folder));
    } else if (!Meets(key, found, wanted.at(i))) {
      return InvalidArgument(
          folder, " was compiled with `", key, "` ", found.is_null() ? "unset" : found.Dump(),
          ", not ", wanted.at(i).Dump(), "; leave the option out, or compile the checkpoint again");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ModelSource> ModelSource::Open(const std::string& name, const HubOptions& hub) {
  ModelSource source;
  source.hub_ = hub;
  source.folder_ = name;
  if (ExportedProgram::IsArchive(name)) return source;
  NPUKIT_ASSIGN_OR_RETURN(source.folder_, ResolveCheckpoint(name, hub));
  const std::string& folder = source.folder_;
  if (Package::IsPackage(folder) || IsFile(JoinPath(folder, "decoder.safetensors"))) {
    NPUKIT_ASSIGN_OR_RETURN(source.package_, Package::Open(folder));
    NPUKIT_RETURN_IF_ERROR(WithContext(CheckSignatures(*source.package_), folder));
    return source;
  }
  NPUKIT_ASSIGN_OR_RETURN(source.checkpoint_,
                          hub.weights ? Checkpoint::Open(folder) : Checkpoint::OpenShapes(folder));
  source.calibrator_ = std::make_shared<Calibrator>();
  source.config_ = source.checkpoint_.config().json();
  return source;
}

bool ModelSource::generates() const {
  if (!config().is_object()) return false;
  const absl::StatusOr<const Architecture*> found = FindArchitecture({config(), ""});
  return !found.ok() || !(*found)->is_encoder_only();
}

absl::StatusOr<GenerationOptions> ModelSource::GenerationDefaults() const {
  const std::string path = JoinPath(folder_, "generation_config.json");
  const bool has_own = IsFile(path);
  Json settings = config();
  if (has_own) {
    NPUKIT_ASSIGN_OR_RETURN(const Settings own, Settings::Load(path));
    settings = own.json();
  }
  const auto fill = [&](const char* key, const Json& value) {
    if (settings[key].is_null()) settings.Set(key, value);
  };
  // A list of temperatures is a speech model's fallback, which SpeechConfig reads.
  const absl::StatusOr<const Architecture*> architecture = FindArchitecture({config(), ""});
  if (architecture.ok() && (*architecture)->kind == ModelKind::kSpeech &&
      settings["temperature"].is_array())
    settings.Set("temperature", Json());
  if (!has_own) fill("eos_token_id", config()["text_config"]["eos_token_id"]);
  fill("decoder_start_token_id", config()["decoder_start_token_id"]);
  fill("decoder_start_token_id", settings["bos_token_id"]);
  return GenerationOptions::FromJson(settings, has_own ? path : JoinPath(folder_, "config.json"));
}

absl::Status ModelSource::CheckCompiledWith(const Json& wanted) const {
  return is_package() ? CheckSubset(wanted, package_->options.ToJson(), folder_) : absl::OkStatus();
}

absl::StatusOr<Package> ModelSource::Compile(CompileOptions options, Sizing sizing,
                                             const Plugin& device) const {
  if (is_package()) return *package_;
  if (ExportedProgram::IsArchive(folder_)) {
    NPUKIT_ASSIGN_OR_RETURN(ExportedProgram exported, ExportedProgram::Open(folder_));
    if (!hub_.weights) exported.KeepShapesOnly();
    return exported.Compile(options);
  }
  for (LoraAdapter& adapter : options.lora_adapters) {
    NPUKIT_ASSIGN_OR_RETURN(adapter.path, ResolveModel(adapter.path, {.progress = hub_.progress}));
  }
  NPUKIT_ASSIGN_OR_RETURN(const Device probe, Device::Open(device));
  sizing.memory_bytes = probe.info().memory_bytes;
  if (options.calibration_text.empty() || !checkpoint_.is_stored())
    return CompileModel(checkpoint_, options, sizing);
  // Compiling takes little time, so bad options are found before the long work starts.
  const CalibratedWeights none;
  NPUKIT_ASSIGN_OR_RETURN(const Package sketch, CompileModel(checkpoint_, options, sizing, &none));
  NPUKIT_ASSIGN_OR_RETURN(const std::shared_ptr<const CalibratedWeights> calibrated,
                          calibrator_->Calibrate(checkpoint_, sketch.options, device, report_));
  return CompileModel(checkpoint_, options, sizing, calibrated.get());
}

absl::Status Precompile(Package& package, const Plugin& device, const Plugin& encoder_device) {
  if (package.program.has_value())
    return PrecompileModule(*package.program, device, package.options.decoder);
  NPUKIT_RETURN_IF_ERROR(PrecompileModule(package.decoder, device, package.options.decoder));
  if (!package.encoder.has_value()) return absl::OkStatus();
  return PrecompileModule(*package.encoder, encoder_device,
                          package.options.encoder.value_or(package.options.decoder));
}

}  // namespace npukit
