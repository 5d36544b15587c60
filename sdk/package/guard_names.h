// Outputs of an exported program that are for the runtime, which refuses a run in which one is not
// 0. They are part of the package format.
#ifndef NPUKIT_SDK_PACKAGE_GUARD_NAMES_H_
#define NPUKIT_SDK_PACKAGE_GUARD_NAMES_H_

#include <string_view>

namespace npukit {

inline constexpr std::string_view kIntegerGuard = "guard.integers";
inline constexpr std::string_view kIndexGuard = "guard.indices";

}  // namespace npukit

#endif  // NPUKIT_SDK_PACKAGE_GUARD_NAMES_H_
