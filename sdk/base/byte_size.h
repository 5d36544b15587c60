#ifndef NPUKIT_SDK_BASE_BYTE_SIZE_H_
#define NPUKIT_SDK_BASE_BYTE_SIZE_H_

#include <array>
#include <cstddef>
#include <string>

#include "absl/strings/str_format.h"

namespace npukit {

// Such as "105.2 GB", in powers of 1,000.
inline std::string ByteSize(double bytes) {
  constexpr std::array kUnits = {"B", "kB", "MB", "GB"};
  size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return absl::StrFormat("%.*f %s", unit == 0 ? 0 : bytes < 100 ? 2 : 1, bytes, kUnits[unit]);
}

}  // namespace npukit

#endif  // NPUKIT_SDK_BASE_BYTE_SIZE_H_
