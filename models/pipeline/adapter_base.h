// An adapter's folder or hub id in the place of a model.
#ifndef NPUKIT_MODELS_PIPELINE_ADAPTER_BASE_H_
#define NPUKIT_MODELS_PIPELINE_ADAPTER_BASE_H_

#include <string>

#include "absl/status/statusor.h"
#include "models/hub/hub.h"

namespace npukit {

// As ResolveModel. If that gives a PEFT adapter without a model, this also resolves the base model
// that the adapter names, and gives a folder of links to the files of both, which lasts until the
// process ends. The adapter's own tokenizer and settings take the place of the base's.
absl::StatusOr<std::string> ResolveCheckpoint(const std::string& name, const HubOptions& hub);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_ADAPTER_BASE_H_
