// /v1/completions and /v1/chat/completions.
#ifndef NPUKIT_TOOLS_SERVER_TEXT_SERVICE_H_
#define NPUKIT_TOOLS_SERVER_TEXT_SERVICE_H_

#include "absl/status/statusor.h"
#include "tools/server/service.h"

namespace npukit::server {

absl::StatusOr<Service> OpenTextService(const ServiceOptions& options);

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_TEXT_SERVICE_H_
