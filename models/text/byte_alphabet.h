// The two ways in which vocabularies spell raw bytes.
#ifndef NPUKIT_MODELS_TEXT_BYTE_ALPHABET_H_
#define NPUKIT_MODELS_TEXT_BYTE_ALPHABET_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace npukit::text {

// GPT-2's byte-level alphabet has one printable character for each byte: "Ġ" is a space.
std::string ToByteAlphabet(std::string_view bytes);

// Gives nullopt if a character of `token` is outside the alphabet.
std::optional<std::string> FromByteAlphabet(std::string_view token);

// Byte fallback has one token for each byte: "<0x0A>" is a line feed.
std::string ToByteToken(uint8_t byte);
std::optional<char> FromByteToken(std::string_view token);

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_BYTE_ALPHABET_H_
