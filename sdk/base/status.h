// Error conventions. The code of a status says whose fault it is:
//
//   the input's   InvalidArgument, NotFound, OutOfRange, ResourceExhausted, Unimplemented,
//                 DataLoss, FailedPrecondition, PermissionDenied, Unauthenticated, Unavailable
//   ours, or the device's   Internal, Unknown, Aborted
//
// A message names the file, the field, the value found and what would work.
#ifndef NPUKIT_SDK_BASE_STATUS_H_
#define NPUKIT_SDK_BASE_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace npukit {

template <typename... Parts>
absl::Status InvalidArgument(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// For valid input that asks for something npukit or a device does not implement.
template <typename... Parts>
absl::Status Unsupported(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// Puts "`context`: " before the message of an error.
inline absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> WithContext(absl::StatusOr<T> result, std::string_view context) {
  if (result.ok()) return result;
  return WithContext(result.status(), context);
}

}  // namespace npukit

#define NPUKIT_RETURN_IF_ERROR(...)                                        \
  do {                                                                     \
    if (absl::Status npukit_status = (__VA_ARGS__); !npukit_status.ok()) { \
      return npukit_status;                                                \
    }                                                                      \
  } while (false)

#define NPUKIT_JOIN_INNER(a, b) a##b
#define NPUKIT_JOIN(a, b) NPUKIT_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `lhs` may be a declaration.
#define NPUKIT_ASSIGN_OR_RETURN_INNER(result, lhs, ...) \
  auto result = (__VA_ARGS__);                          \
  if (!result.ok()) return std::move(result).status();  \
  lhs = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define NPUKIT_ASSIGN_OR_RETURN(lhs, ...) \
  NPUKIT_ASSIGN_OR_RETURN_INNER(NPUKIT_JOIN(npukit_result_, __LINE__), lhs, __VA_ARGS__)

#endif  // NPUKIT_SDK_BASE_STATUS_H_
