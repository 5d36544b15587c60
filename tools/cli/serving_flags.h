#ifndef NPUKIT_TOOLS_CLI_SERVING_FLAGS_H_
#define NPUKIT_TOOLS_CLI_SERVING_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "models/pipeline/source.h"
#include "sdk/serving/policy.h"
#include "tools/cli/command.h"

namespace npukit {

// How requests are scheduled, for `serve`, `traffic` and `size` alike.
class ServingFlags {
 public:
  void Declare(Flags& flags);

  absl::StatusOr<serving::Policy> GetPolicy() const;

  // Nothing without --draft-model.
  absl::StatusOr<std::optional<ModelSource>> OpenDraft(HubOptions hub) const;

 private:
  serving::Policy policy_;
  std::string draft_;
  bool no_prefix_caching_ = false;
  bool host_sampling_ = false;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_SERVING_FLAGS_H_
