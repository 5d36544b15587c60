#include "models/text/byte_alphabet.h"

#include <array>
#include <charconv>

#include "absl/strings/str_format.h"
#include "models/text/unicode.h"
#include "sdk/base/utf8.h"

namespace npukit::text {
namespace {

// A byte that is a visible Latin-1 character stands for itself. The other 68 follow from U+0100.
struct Alphabet {
  std::array<char32_t, 256> code_of = {};
  std::array<std::optional<char>, 256 + 68> byte_of = {};
};

constexpr Alphabet kAlphabet = [] {
  Alphabet alphabet;
  char32_t spare = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    alphabet.code_of[byte] = visible ? byte : spare++;
    alphabet.byte_of[alphabet.code_of[byte]] = static_cast<char>(byte);
  }
  return alphabet;
}();

}  // namespace

std::string ToByteAlphabet(std::string_view bytes) {
  std::string result;
  for (const uint8_t byte : bytes) AppendUtf8(kAlphabet.code_of[byte], result);
  return result;
}

std::optional<std::string> FromByteAlphabet(std::string_view token) {
  std::string bytes;
  while (!token.empty()) {
    const Character next = FirstCharacter(token);
    if (next.code >= kAlphabet.byte_of.size()) return std::nullopt;
    const std::optional<char> byte = kAlphabet.byte_of[next.code];
    if (!byte) return std::nullopt;
    bytes += *byte;
    token.remove_prefix(next.size);
  }
  return bytes;
}

std::string ToByteToken(uint8_t byte) { return absl::StrFormat("<0x%02X>", byte); }

std::optional<char> FromByteToken(std::string_view token) {
  if (token.size() != 6 || !token.starts_with("<0x") || !token.ends_with('>')) return std::nullopt;
  uint8_t byte = 0;
  if (std::from_chars(&token[3], &token[5], byte, 16).ptr != &token[5]) return std::nullopt;
  return static_cast<char>(byte);
}

}  // namespace npukit::text
