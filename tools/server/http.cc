#include "tools/server/http.h"

#include "absl/strings/match.h"

namespace npukit::server {

HttpResponse HttpResponse::Error(int status, std::string_view message) {
  // Our messages put the name of a setting in backquotes.
  Json param;
  if (const size_t open = message.find('`'); open != std::string_view::npos)
    param = message.substr(open + 1, message.find('`', open + 1) - open - 1);
  Json code;
  if (status == 401) code = "invalid_api_key";
  if (status == 404 && param == "model") code = "model_not_found";
  if (absl::StrContains(message, "too long")) code = "context_length_exceeded";
  const char* const type = status >= 500   ? "server_error"
                           : status == 429 ? "rate_limit_error"
                                           : "invalid_request_error";
  HttpResponse response = Of(Json::Object(
      {{"error",
        Json::Object({{"message", message}, {"type", type}, {"param", param}, {"code", code}})}}));
  response.status = status;
  return response;
}

HttpResponse HttpResponse::Error(const absl::Status& status) {
  const bool is_ours =
      absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsAborted(status);
  const bool no_model = absl::IsNotFound(status) && status.message().starts_with("`model`");
  return Error(is_ours                       ? 500
               : absl::IsUnavailable(status) ? 429
               : no_model                    ? 404
                                             : 400,
               status.message());
}

}  // namespace npukit::server
