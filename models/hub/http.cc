#include "models/hub/http.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "curl/curl.h"
#include "models/hub/headers.h"
#include "sdk/base/status.h"

namespace npukit::hub {
namespace {

constexpr int kRetries = 4;
constexpr int64_t kMaxRedirects = 10;
constexpr int64_t kOptionalTimeoutMs = 2000;
// The hub counts requests in windows of five minutes.
constexpr int64_t kMaxWaitSeconds = 600;
// A longer wait is announced.
constexpr int64_t kQuietWaitSeconds = 10;

// The type of libcurl's numbers.
using CurlLong = long;  // NOLINT(google-runtime-int)

CurlLong ResponseCode(CURL* curl) {
  CurlLong code = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
  return code;
}

bool IsSuccess(CurlLong code) { return code == 200 || code == 206; }

bool IsTransient(CurlLong code) { return code == 408 || code == 429 || code >= 500; }

bool IsCertificateError(CURLcode result) {
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
}

bool IsTransient(CURLcode result) {
  return !IsCertificateError(result) && result != CURLE_COULDNT_RESOLVE_HOST &&
         result != CURLE_TOO_MANY_REDIRECTS && result != CURLE_UNSUPPORTED_PROTOCOL &&
         result != CURLE_URL_MALFORMAT;
}

std::string TokenAdvice(const Environment& environment) {
  if (environment.withholds_token)
    return "unset HF_HUB_DISABLE_IMPLICIT_TOKEN, which holds your token back";
  return environment.token.empty() ? "set HF_TOKEN to a token that may read it"
                                   : "check that your token is valid and may read it";
}

// The scheme, host and port. The rest of a storage server's URL is a signature, and is not shown.
std::string_view OriginOf(std::string_view url) {
  return url.substr(0, url.find_first_of("/?", url.find("//") + 2));
}

// `error_code` is the hub's own name for the cause.
absl::Status ResponseError(CURL* curl, std::string_view error_code,
                           const Environment& environment) {
  const CurlLong code = ResponseCode(curl);
  const char* url = nullptr;
  curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &url);
  const bool from_hub = absl::EqualsIgnoreCase(OriginOf(url), OriginOf(environment.endpoint));
  const std::string answer =
      absl::StrCat(from_hub ? environment.endpoint : OriginOf(url), " answered HTTP ", code);
  const absl::StatusCode denied =
      code == 401 ? absl::StatusCode::kUnauthenticated : absl::StatusCode::kPermissionDenied;
  if (error_code == "GatedRepo") {
    return {denied, absl::StrCat(answer, "; the model is gated: ask for access on its page, and ",
                                 TokenAdvice(environment))};
  }
  if (code == 416) return absl::OutOfRangeError(answer);
  if (IsTransient(code)) return absl::UnavailableError(answer + "; try again later");
  if (!from_hub) {
    return absl::UnavailableError(
        absl::StrCat(answer,
                     "; the hub sent the request on to that server, so try again, and check that "
                     "no proxy or firewall blocks it"));
  }
  if (code == 401 || code == 403) {
    return {denied,
            absl::StrCat(answer,
                         "; the model does not exist, or is private or gated: check its name, or ",
                         TokenAdvice(environment))};
  }
  if (code == 404) return absl::NotFoundError(answer + "; check the model's name and revision");
  return absl::UnavailableError(answer);
}

}  // namespace

struct HttpClient::Transfer {
  static size_t Write(char* data, size_t, size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    const CurlLong code = ResponseCode(transfer.curl);
    if (!IsSuccess(code)) return CURL_WRITEFUNC_ERROR;
    // A server that ignores the range sends the whole body.
    if (!std::exchange(transfer.started, true) && code == 200) transfer.position = 0;
    transfer.refusal = transfer.request->receive(transfer.position, {data, size});
    transfer.position += size;
    return transfer.refusal.ok() ? size : CURL_WRITEFUNC_ERROR;
  }

  CURL* curl;
  const Request* request;
  int64_t position;
  bool started = false;
  bool worth_retrying = false;
  absl::Status refusal;
};

HttpClient::HttpClient(Environment environment, int64_t retry_delay_ms)
    : environment_(std::move(environment)),
      retry_delay_ms_(retry_delay_ms),
      curl_(nullptr, curl_easy_cleanup) {
  static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  curl_.reset(curl_easy_init());
  CHECK(kInitialized == CURLE_OK && curl_ != nullptr);
}

absl::Status HttpClient::Attempt(Transfer& transfer) {
  const Request& request = *transfer.request;
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl_.get(), option, value);
  };
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_reset(curl_.get());
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_USERAGENT, "npukit");
  set(CURLOPT_NOSIGNAL, CurlLong{1});
  set(CURLOPT_PROTOCOLS_STR, endpoint().starts_with("https:") ? "https" : "http,https");
  set(CURLOPT_FOLLOWLOCATION, CurlLong{1});
  set(CURLOPT_MAXREDIRS, CurlLong{kMaxRedirects});
  set(CURLOPT_CONNECTTIMEOUT, CurlLong{environment_.stall_seconds});
  set(CURLOPT_LOW_SPEED_TIME, CurlLong{environment_.stall_seconds});
  set(CURLOPT_LOW_SPEED_LIMIT, CurlLong{1});
  set(CURLOPT_BUFFERSIZE, CurlLong{1} << 18);
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_WRITEFUNCTION, &Transfer::Write);
  set(CURLOPT_WRITEDATA, &transfer);
  if (request.optional) {
    set(CURLOPT_TIMEOUT_MS, CurlLong{kOptionalTimeoutMs});
    // Otherwise libcurl waits out a name lookup that hangs.
    set(CURLOPT_QUICK_EXIT, CurlLong{1});
  }
  if (transfer.position > 0) set(CURLOPT_RANGE, absl::StrCat(transfer.position, "-").c_str());
  if (!environment_.certificates.empty()) set(CURLOPT_CAINFO, environment_.certificates.c_str());
  // libcurl withholds the token from any other origin that a redirect names.
  if (!environment_.token.empty() && request.url.starts_with(endpoint() + "/")) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, environment_.token.c_str());
  }
  const CURLcode result = curl_easy_perform(curl_.get());
  set(CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));

  NPUKIT_RETURN_IF_ERROR(transfer.refusal);
  if (result == CURLE_OK || result == CURLE_WRITE_ERROR) {
    const CurlLong code = ResponseCode(curl_.get());
    if (result == CURLE_OK && IsSuccess(code)) return absl::OkStatus();
    transfer.worth_retrying = IsTransient(code);
    return ResponseError(curl_.get(), Header("X-Error-Code"), environment_);
  }
  transfer.worth_retrying = IsTransient(result);
  return absl::UnavailableError(absl::StrCat(
      "the request to ", endpoint(),
      " failed: ", detail[0] != '\0' ? detail.data() : curl_easy_strerror(result),
      IsCertificateError(result) ? "; set SSL_CERT_FILE to a bundle that trusts the server" : ""));
}

absl::Status HttpClient::Get(const Request& request) {
  int64_t position = request.offset;
  int64_t furthest = position;
  for (int failures = 0;; ++failures) {
    Transfer transfer{.curl = curl_.get(), .request = &request, .position = position};
    absl::Status status = Attempt(transfer);
    if (request.resumable) position = transfer.position;
    // A long download may lose its connection any number of times, so long as it advances.
    if (position > furthest) {
      furthest = position;
      failures = 0;
    }
    if (!transfer.worth_retrying || request.optional || failures == kRetries) return status;
    curl_off_t asked = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &asked);
    // Every answer has this header, but only a 429 means that its window has to pass.
    if (ResponseCode(curl_.get()) == 429)
      asked = std::max<int64_t>(asked, SecondsToReset(Header("RateLimit")));
    if (asked > kMaxWaitSeconds) {
      return WithContext(status, absl::StrCat("the server asks for a wait of ", asked,
                                              " seconds, past the limit of ", kMaxWaitSeconds));
    }
    if (asked > kQuietWaitSeconds)
      absl::FPrintF(stderr, "%s asks for a wait of %d seconds; waiting\n", endpoint(), asked);
    absl::SleepFor(std::max(absl::Milliseconds(retry_delay_ms_ << failures), absl::Seconds(asked)));
  }
}

std::string HttpClient::Header(const char* name) const {
  curl_header* header = nullptr;
  std::vector<std::string> values;
  while (curl_easy_header(curl_.get(), name, values.size(), CURLH_HEADER, -1, &header) == CURLHE_OK)
    values.emplace_back(header->value);
  return absl::StrJoin(values, ", ");
}

std::string EscapeUrl(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace npukit::hub
