// GET requests to the hub, with redirects, retries and resumption.
#ifndef NPUKIT_MODELS_HUB_HTTP_H_
#define NPUKIT_MODELS_HUB_HTTP_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "models/hub/environment.h"

namespace npukit::hub {

struct Request {
  std::string url;
  // Takes bytes that belong at `position`. A retry may go back to 0. An error ends the request.
  std::function<absl::Status(int64_t position, std::string_view bytes)> receive;
  // Whether the body never changes, so that a request may start part of the way through.
  bool resumable = false;
  int64_t offset = 0;
  // Makes a single attempt of a few seconds, with no retries, for a caller that can do without the
  // answer.
  bool optional = false;
};

// Keeps its connections open between requests. The token goes only to the endpoint's own scheme,
// host and port.
class HttpClient {
 public:
  HttpClient(Environment environment, int64_t retry_delay_ms);

  const std::string& endpoint() const { return environment_.endpoint; }

  // The error is OutOfRange if the server refuses to start at `request.offset`.
  absl::Status Get(const Request& request);

  // A header of the last response, or empty. One that came several times is joined by commas.
  std::string Header(const char* name) const;

 private:
  struct Transfer;

  absl::Status Attempt(Transfer& transfer);

  Environment environment_;
  int64_t retry_delay_ms_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

// Percent-encodes all but letters, digits and "-._~".
std::string EscapeUrl(std::string_view text);

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_HTTP_H_
