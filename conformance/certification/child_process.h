#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_CHILD_PROCESS_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_CHILD_PROCESS_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace npukit::conformance {

// Runs `body` in a forked copy of this process, which must have one thread, and gives what it
// returns. A crash, an exit or running past `limit` is an Aborted error. What the child prints goes
// to stderr, and processes that it started end with it.
absl::StatusOr<std::string> RunInChild(absl::FunctionRef<absl::StatusOr<std::string>()> body,
                                       absl::Duration limit);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_CHILD_PROCESS_H_
