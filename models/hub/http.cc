#include "models/hub/http.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/log/check.h"
#include "absl/time/clock.h"
#include "curl/curl.h"
#include "sdk/base/status.h"

namespace npukit::hub {
namespace {

constexpr int kRetries = 4;
constexpr int64_t kMaxRedirects = 10;
constexpr int64_t kOptionalTimeoutMs = 2000;
constexpr int64_t kMaxRetryAfterSeconds = 60;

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

absl::Status ResponseError(CurlLong code, const Environment& environment) {
  const std::string answer = absl::StrCat(environment.endpoint, " answered HTTP ", code);
  if (code == 401 || code == 403) {
    return {code == 401 ? absl::StatusCode::kUnauthenticated : absl::StatusCode::kPermissionDenied,
            absl::StrCat(answer, "; the model does not exist, or is private or gated: ",
                         environment.token.empty()
                             ? "check its name, or set HF_TOKEN to a token that may read it"
                             : "check its name, and that your token is valid and may read it")};
  }
  if (code == 404) return absl::NotFoundError(answer + "; check the model's name and revision");
  return absl::UnavailableError(answer + (IsTransient(code) ? "; try again later" : ""));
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
    return ResponseError(code, environment_);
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
    absl::SleepFor(std::max(absl::Milliseconds(retry_delay_ms_ << failures),
                            absl::Seconds(std::min<int64_t>(asked, kMaxRetryAfterSeconds))));
  }
}

std::string HttpClient::Header(const char* name) const {
  curl_header* header = nullptr;
  const CURLHcode result = curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &header);
  return result == CURLHE_OK ? header->value : "";
}

std::string EscapeUrl(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace npukit::hub
