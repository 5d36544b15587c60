// What a route is given and what it answers, apart from any HTTP library.
#ifndef NPUKIT_TOOLS_SERVER_HTTP_H_
#define NPUKIT_TOOLS_SERVER_HTTP_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit::server {

inline constexpr int64_t kMaxBodyBytes = 32 << 20;

struct HttpRequest {
  std::string path;
  std::string_view body;

  // The parts of a multipart form, and the name of its file.
  std::multimap<std::string, std::string_view> form;
  std::string file_name;

  std::function<bool()> has_hung_up;
};

// Gives false once the client has gone.
using Write = std::function<bool(std::string_view)>;

struct HttpResponse {
  static HttpResponse Of(const Json& json) { return {.body = json.Dump()}; }

  // In OpenAI's shape.
  static HttpResponse Error(int status, std::string_view message);
  static HttpResponse Error(const absl::Status& status);

  int status = 200;
  std::string content_type = "application/json";
  std::string body;

  // If set, it writes the body, in pieces.
  std::function<void(const Write& write, const std::function<bool()>& has_hung_up)> stream;
};

// It is called from many threads.
using Handler = std::function<absl::StatusOr<HttpResponse>(const HttpRequest&)>;

struct Routes {
  // By path, which may be a regular expression.
  std::map<std::string, Handler> gets;
  std::map<std::string, Handler> posts;
};

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_HTTP_H_
