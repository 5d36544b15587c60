#ifndef NPUKIT_SDK_BASE_UTF8_H_
#define NPUKIT_SDK_BASE_UTF8_H_

#include <array>
#include <string>

#include "utf8proc.h"

namespace npukit {

inline void AppendUtf8(char32_t code_point, std::string& text) {
  std::array<utf8proc_uint8_t, 4> bytes;
  const auto count = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  text.append(bytes.begin(), bytes.begin() + count);
}

}  // namespace npukit

#endif  // NPUKIT_SDK_BASE_UTF8_H_
