#include "sdk/base/settings.h"

#include <cmath>
#include <type_traits>
#include <utility>

#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

template <typename T>
constexpr std::string_view kKindName = std::is_same_v<T, int64_t>  ? "a whole number"
                                       : std::is_same_v<T, double> ? "a finite number"
                                       : std::is_same_v<T, bool>   ? "true or false"
                                                                   : "a string";

template <typename T>
std::optional<T> Convert(const Json& value) {
  const double number = value.as_double();
  if constexpr (std::is_same_v<T, int64_t>) {
    if (value.is_int()) return value.as_int();
    if (value.is_number() && std::abs(number) < 0x1p53 && number == std::floor(number)) {
      return static_cast<int64_t>(number);
    }
  } else if constexpr (std::is_same_v<T, double>) {
    if (value.is_number() && std::isfinite(number)) return number;
  } else if constexpr (std::is_same_v<T, bool>) {
    if (value.is_bool()) return value.as_bool();
    if (value.is_int() && (number == 0 || number == 1)) return number == 1;
  } else {
    if (value.is_string()) return value.as_string();
  }
  return std::nullopt;
}

std::string Describe(const Json& value) {
  constexpr size_t kLongest = 80;
  if (value.is_null()) return "missing";
  if (!std::isfinite(value.as_double())) return absl::StrCat(value.as_double());
  const std::string text = value.Dump();
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

}  // namespace

absl::StatusOr<Settings> Settings::Load(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(Json object, Json::Load(path));
  if (!object.is_object()) return InvalidArgument(path, ": must hold a JSON object, {...}");
  return Settings(std::move(object), path);
}

absl::StatusOr<Settings> Settings::LoadOptional(const std::string& path) {
  if (!IsFile(path)) return Settings(Json::Object(), path);
  return Load(path);
}

Settings::Settings(Json object, std::string source)
    : object_(std::make_shared<const Json>(std::move(object))),
      source_(std::move(source)),
      status_(std::make_shared<absl::Status>()) {}

template <typename T>
T Settings::Scalar(std::string_view key, std::optional<T> fallback) const {
  if (!Has(key) && fallback.has_value()) return *std::move(fallback);
  std::optional<T> value = Convert<T>(json()[key]);
  if (value.has_value()) return *std::move(value);
  Reject(key, absl::StrCat("it must be ", kKindName<T>));
  return fallback.value_or(T());
}

template <typename T>
std::vector<T> Settings::List(std::string_view key, std::vector<T> fallback) const {
  if (!Has(key)) return fallback;
  if (!json()[key].is_array()) return {Scalar<T>(key, std::nullopt)};
  std::vector<T> values;
  for (const Json& item : json()[key].items()) {
    std::optional<T> value = Convert<T>(item);
    if (!value.has_value()) {
      Reject(key, absl::StrCat("each element must be ", kKindName<T>));
      return fallback;
    }
    values.push_back(*std::move(value));
  }
  return values;
}

int64_t Settings::Int(std::string_view key, std::optional<int64_t> fallback) const {
  return Scalar(key, fallback);
}

int64_t Settings::Size(std::string_view key, std::optional<int64_t> fallback) const {
  if (!Has(key) && fallback.has_value()) return *fallback;
  const int64_t size = Int(key);
  if (size >= 1 && size <= kMaxSize) return size;
  Reject(key, absl::StrCat("it must be from 1 to ", kMaxSize));
  return 1;
}

double Settings::Float(std::string_view key, std::optional<double> fallback) const {
  return Scalar(key, fallback);
}

bool Settings::Bool(std::string_view key, std::optional<bool> fallback) const {
  return Scalar(key, fallback);
}

std::string Settings::String(std::string_view key, std::optional<std::string_view> fallback) const {
  return Scalar(key, std::optional<std::string>(fallback));
}

std::vector<int64_t> Settings::Ints(std::string_view key, std::vector<int64_t> fallback) const {
  return List(key, std::move(fallback));
}

std::vector<double> Settings::Floats(std::string_view key, std::vector<double> fallback) const {
  return List(key, std::move(fallback));
}

std::vector<std::string> Settings::Strings(std::string_view key) const {
  return List<std::string>(key, {});
}

Settings Settings::Child(std::string_view key) const {
  Settings child = *this;
  child.object_ = std::shared_ptr<const Json>(object_, &json()[key]);
  if (Has(key) && !child.json().is_object()) {
    Reject(key, "it must be an object, {...}");
    // A list has elements but no keys, and callers walk both before they check the status.
    child.object_ = std::make_shared<const Json>();
  }
  absl::StrAppend(&child.prefix_, key, ".");
  return child;
}

void Settings::Reject(std::string_view key, std::string_view advice) const {
  if (!status_->ok()) return;
  status_->Update(
      InvalidArgument(source_, ": `", prefix_, key, "` is ", Describe(json()[key]), "; ", advice));
}

void Settings::Require(std::string_view key, const Json& supported) const {
  const Json& value = json()[key];
  const bool same_number =
      value.is_number() && supported.is_number() && value.as_double() == supported.as_double();
  if (value.is_null() || value == supported || same_number) return;
  Reject(key, supported.is_null() ? "this setting is not implemented"
                                  : absl::StrCat("only ", supported.Dump(), " is implemented"));
}

}  // namespace npukit
