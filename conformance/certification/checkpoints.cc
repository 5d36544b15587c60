#include "conformance/certification/checkpoints.h"

#include "conformance/cases/checkpoint_case.h"
#include "conformance/certification/signing.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

absl::StatusOr<CertifiedCheckpoint> CertifiedCheckpoint::Open(const std::string& name,
                                                              const Plugin& reference,
                                                              const HubOptions& hub) {
  NPUKIT_ASSIGN_OR_RETURN(const ModelSource source, ModelSource::Open(name, hub));
  if (source.is_package() || source.config().is_null()) {
    return InvalidArgument(name,
                           " is a package or an exported program; a certificate takes a "
                           "checkpoint, which it compiles for each profile");
  }
  // A checkpoint that npukit cannot compile is no fault of the device.
  NPUKIT_RETURN_IF_ERROR(
      WithContext(CheckedModel::Prepare(source, {}, reference, {}).status(), name));
  NPUKIT_ASSIGN_OR_RETURN(const auto names, ListDirectory(source.folder()));
  Json files = Json::Object();
  for (const std::string& file : names) {
    if (file != "config.json" && !file.ends_with(".safetensors") &&
        !file.ends_with(".safetensors.index.json"))
      continue;
    NPUKIT_ASSIGN_OR_RETURN(const std::string digest,
                            Sha256OfFile(JoinPath(source.folder(), file)));
    files.Set(file, digest);
  }
  return CertifiedCheckpoint{Json::Object({{"model", name}, {"sha256", files}}),
                             MakeCheckpointCase(source, reference)};
}

std::string CheckpointCaseName(std::string_view profile, size_t index) {
  return absl::StrCat(profile, "/checkpoint/", index + 1);
}

SuiteEntry EntryOf(const CertifiedCheckpoint& checkpoint, size_t index, const std::string& profile,
                   int64_t suite) {
  return {CheckpointCaseName(profile, index), profile, *PrecisionOfProfile(profile),
          &checkpoint.test, suite};
}

}  // namespace npukit::conformance
