// Published checkpoints that a certificate covers beside the suite.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_CHECKPOINTS_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_CHECKPOINTS_H_

#include <string>
#include <string_view>

#include "conformance/suites/suite.h"
#include "models/hub/hub.h"
#include "sdk/base/json.h"

namespace npukit::conformance {

struct CertifiedCheckpoint {
  // `name` is a folder or a hub id. Reads all of its weights, to hash them.
  static absl::StatusOr<CertifiedCheckpoint> Open(const std::string& name, const Plugin& reference,
                                                  const HubOptions& hub = {});

  // Its name, and the SHA-256 of its config and of each file of weights.
  Json identity;
  Case test;
};

// Such as "bf16/checkpoint/1", for the checkpoint at `index`.
std::string CheckpointCaseName(std::string_view profile, size_t index);

// `profile` is a valid one. The entry points into `checkpoint`.
SuiteEntry EntryOf(const CertifiedCheckpoint& checkpoint, size_t index, const std::string& profile,
                   int64_t suite);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_CHECKPOINTS_H_
