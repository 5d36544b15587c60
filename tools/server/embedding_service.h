// /v1/embeddings.
#ifndef NPUKIT_TOOLS_SERVER_EMBEDDING_SERVICE_H_
#define NPUKIT_TOOLS_SERVER_EMBEDDING_SERVICE_H_

#include "absl/status/statusor.h"
#include "tools/server/service.h"

namespace npukit::server {

absl::StatusOr<Service> OpenEmbeddingService(const ServiceOptions& options);

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_EMBEDDING_SERVICE_H_
