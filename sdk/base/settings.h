#ifndef NPUKIT_SDK_BASE_SETTINGS_H_
#define NPUKIT_SDK_BASE_SETTINGS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit {

// Typed reads of a JSON object such as config.json. A null member counts as absent. A bad or
// missing value gives a harmless stand-in and records the first error, so a caller reads every
// field and then checks status() once. Copies and children share that error.
//
//   const int64_t layers = config.Size("num_hidden_layers", 32);
//   const double epsilon = config.Float("rms_norm_eps", 1e-6);
//   NPUKIT_RETURN_IF_ERROR(config.status());
class Settings {
 public:
  static constexpr int64_t kMaxSize = (int64_t{1} << 31) - 1;

  static absl::StatusOr<Settings> Load(const std::string& path);

  // As Load, but a file that does not exist has no members.
  static absl::StatusOr<Settings> LoadOptional(const std::string& path);

  // `source` names the file in errors.
  Settings(Json object, std::string source);

  const Json& json() const { return *object_; }
  bool Has(std::string_view key) const { return !json()[key].is_null(); }

  // Without a fallback, the key is required. Size is an integer from 1 to kMaxSize.
  int64_t Int(std::string_view key, std::optional<int64_t> fallback = {}) const;
  int64_t Size(std::string_view key, std::optional<int64_t> fallback = {}) const;
  double Float(std::string_view key, std::optional<double> fallback = {}) const;
  bool Bool(std::string_view key, std::optional<bool> fallback = {}) const;
  std::string String(std::string_view key, std::optional<std::string_view> fallback = {}) const;

  // A single value counts as a list of one.
  std::vector<int64_t> Ints(std::string_view key, std::vector<int64_t> fallback = {}) const;
  std::vector<double> Floats(std::string_view key, std::vector<double> fallback = {}) const;
  std::vector<std::string> Strings(std::string_view key) const;

  // A nested object; without members if absent.
  Settings Child(std::string_view key) const;

  // Records "SOURCE: `key` is VALUE; `advice`".
  void Reject(std::string_view key, std::string_view advice) const;

  // Rejects, as not implemented, any value but `supported` or null.
  void Require(std::string_view key, const Json& supported) const;

  absl::Status status() const { return *status_; }

 private:
  template <typename T>
  T Scalar(std::string_view key, std::optional<T> fallback) const;
  template <typename T>
  std::vector<T> List(std::string_view key, std::vector<T> fallback) const;

  std::shared_ptr<const Json> object_;
  std::string source_;
  std::string prefix_;
  std::shared_ptr<absl::Status> status_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_BASE_SETTINGS_H_
