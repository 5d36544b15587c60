// Serves routes over HTTP until the process is told to end.
#ifndef NPUKIT_TOOLS_SERVER_HTTP_SERVER_H_
#define NPUKIT_TOOLS_SERVER_HTTP_SERVER_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "tools/server/http.h"

namespace npukit::server {

struct HttpOptions {
  std::string host = "127.0.0.1";

  // With 0, the system chooses.
  int64_t port = 8000;

  // If set, every route but /health needs it as a bearer token.
  std::string api_key;

  // The most POST requests at once, running or waiting. One more gets a 429.
  int64_t max_requests = 256;
};

// Call it before any thread starts, so that no other thread is given SIGTERM or SIGINT.
void HoldEndSignals();

// At one of those signals it answers the requests that it has, refuses new ones, and returns. A
// second ends the process. `on_ready` is given the port.
absl::Status ServeHttp(const Routes& routes, const HttpOptions& options,
                       const std::function<void(int port)>& on_ready);

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_HTTP_SERVER_H_
