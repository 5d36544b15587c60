#include "sdk/base/markup.h"

#include <utf8proc.h>

#include <algorithm>

#include "absl/strings/str_replace.h"

namespace npukit {

std::string EscapeMarkup(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const size_t size = std::max<utf8proc_ssize_t>(
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code),
        1);
    // XML has no way to write these two, nor most control characters.
    if (code < 0 || code == 0xFFFE || code == 0xFFFF) {
      valid += "\uFFFD";
    } else {
      valid += code < ' ' && code != '\n' ? " " : text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return absl::StrReplaceAll(valid,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace npukit
