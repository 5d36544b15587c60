#include "models/hub/environment.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::hub {
namespace {

constexpr int64_t kMaxTokenBytes = 1 << 16;
constexpr int64_t kMinStallSeconds = 30;

// The first of `names` that is set and not empty.
std::string Variable(std::initializer_list<const char*> names, const std::string& fallback = "") {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return fallback;
}

std::string HomeFolder() {
  if (std::string home = Variable({"HOME"}); !home.empty()) return home;
  passwd entry;
  passwd* found = nullptr;
  std::array<char, 1 << 14> strings;
  getpwuid_r(getuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_dir : ".";
}

// As Python's expanduser and then expandvars, which leaves a variable that is not set as it is.
std::string PathVariable(std::initializer_list<const char*> names, const std::string& fallback) {
  std::string path = Variable(names, fallback);
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, HomeFolder());
  for (size_t at = path.find('$'); at != std::string::npos; at = path.find('$', at)) {
    const size_t braces = path[at + 1] == '{' ? 1 : 0;
    const size_t first = at + 1 + braces;
    size_t end = first;
    while (absl::ascii_isalnum(path[end]) || path[end] == '_') ++end;
    const char* value = std::getenv(path.substr(first, end - first).c_str());
    const bool expands = value != nullptr && (braces == 0 || path[end] == '}');
    if (expands) path.replace(at, end + braces - at, value);
    at += expands ? std::strlen(value) : 1;
  }
  return path;
}

bool IsOn(std::initializer_list<const char*> names) {
  const std::string value = absl::AsciiStrToLower(Variable(names));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

absl::StatusOr<std::string> ReadToken(const std::string& home) {
  std::string source = "HF_TOKEN";
  std::string token = Variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (token.empty()) {
    source = PathVariable({"HF_TOKEN_PATH"}, JoinPath(home, "token"));
    token = ReadTextFile(source, kMaxTokenBytes).value_or("");
  }
  absl::StripAsciiWhitespace(&token);
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return InvalidArgument(source, " must hold only the token, without spaces or line breaks");
  }
  return token;
}

// libcurl's own bundle is in the folder that it was built for, which an installed copy lacks.
std::string SystemCertificates() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (IsFile(path)) return path;
  }
  return "";
}

}  // namespace

absl::StatusOr<Environment> ReadEnvironment() {
  const std::string home =
      PathVariable({"HF_HOME"}, JoinPath(Variable({"XDG_CACHE_HOME"}, "~/.cache"), "huggingface"));
  Environment environment{
      .endpoint = Variable({"HF_ENDPOINT"}, "https://huggingface.co"),
      .cache = PathVariable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, JoinPath(home, "hub")),
      .certificates = Variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE"}, SystemCertificates()),
      .offline = IsOn({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}),
      .stall_seconds = kMinStallSeconds,
  };
  if (int seconds = 0; absl::SimpleAtoi(Variable({"HF_HUB_DOWNLOAD_TIMEOUT"}), &seconds)) {
    environment.stall_seconds = std::max<int64_t>(seconds, kMinStallSeconds);
  }
  std::string& endpoint = environment.endpoint;
  if (!endpoint.starts_with("https://") && !endpoint.starts_with("http://")) {
    return InvalidArgument("HF_ENDPOINT is \"", endpoint,
                           "\"; it must start with https:// or http://");
  }
  while (endpoint.ends_with('/')) endpoint.pop_back();
  environment.withholds_token = IsOn({"HF_HUB_DISABLE_IMPLICIT_TOKEN"});
  if (environment.withholds_token) return environment;
  NPUKIT_ASSIGN_OR_RETURN(environment.token, ReadToken(home));
  return environment;
}

}  // namespace npukit::hub
