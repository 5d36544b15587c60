#include "models/compile/model_adapters.h"

#include <algorithm>
#include <filesystem>

#include "models/checkpoint/adapter_files.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {

absl::StatusOr<ModelAdapters> ModelAdapters::Open(const Checkpoint& checkpoint,
                                                  const CompileOptions& options,
                                                  const TiedHead& tied) {
  ModelAdapters adapters;
  adapters.drops_layers_ = options.decoder.num_hidden_layers > 0 ||
                           (options.encoder && options.encoder->num_hidden_layers > 0);
  NPUKIT_ASSIGN_OR_RETURN(adapters.by_row_,
                          Adapters::Open(options.lora_adapters, checkpoint, tied));

  const std::string& folder = checkpoint.folder();
  if (!checkpoint.is_stored() || !IsFile(JoinPath(folder, kAdapterConfigFile))) return adapters;
  const auto is_own = [&](const LoraAdapter& adapter) {
    std::error_code ignored;
    return std::filesystem::equivalent(adapter.path, folder, ignored);
  };
  if (std::ranges::any_of(options.lora_adapters, is_own)) return adapters;
  if (!options.lora_adapters.empty()) {
    return Unsupported(
        "this model has an adapter of its own, and `lora_adapters` cannot go on top of it; name "
        "its base model, and give its adapter as one more of them");
  }
  const LoraAdapter own{.name = "default", .path = folder};
  NPUKIT_ASSIGN_OR_RETURN(adapters.merged_, Adapters::Open({&own, 1}, checkpoint, tied));
  return adapters;
}

absl::Status ModelAdapters::CheckAllUsed() const {
  if (drops_layers_) return absl::OkStatus();
  NPUKIT_RETURN_IF_ERROR(by_row_.CheckAllUsed());
  return merged_.CheckAllUsed();
}

}  // namespace npukit
