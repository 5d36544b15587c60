// Assertions on statuses, and scratch folders, for tests.
#ifndef NPUKIT_SDK_BASE_TESTING_H_
#define NPUKIT_SDK_BASE_TESTING_H_

#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "sdk/base/status.h"

namespace npukit {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

testing::AssertionResult StatusIsOk(const absl::Status& status);

// Succeeds for an error whose message holds `part`.
testing::AssertionResult StatusMentions(const absl::Status& status, std::string_view part);

// Creates an empty folder under the test's temporary folder.
std::string MakeScratchDirectory();

}  // namespace npukit

#define ASSERT_OK(...) ASSERT_TRUE(::npukit::StatusIsOk(::npukit::StatusOf(__VA_ARGS__)))
#define EXPECT_OK(...) EXPECT_TRUE(::npukit::StatusIsOk(::npukit::StatusOf(__VA_ARGS__)))
#define EXPECT_ERROR(expression, part) \
  EXPECT_TRUE(::npukit::StatusMentions(::npukit::StatusOf(expression), part))

// NOLINTBEGIN(bugprone-macro-parentheses): `lhs` may be a declaration.
#define ASSERT_OK_AND_ASSIGN_INNER(result, lhs, ...) \
  auto result = (__VA_ARGS__);                       \
  ASSERT_OK(result);                                 \
  lhs = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSERT_OK_AND_ASSIGN(lhs, ...) \
  ASSERT_OK_AND_ASSIGN_INNER(NPUKIT_JOIN(npukit_result_, __LINE__), lhs, __VA_ARGS__)

#endif  // NPUKIT_SDK_BASE_TESTING_H_
