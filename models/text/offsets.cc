#include "models/text/offsets.h"

#include <algorithm>
#include <optional>

#include "models/text/byte_alphabet.h"
#include "models/text/unicode.h"

namespace npukit::text {
namespace {

// If a text contains this spelling, it becomes one token with any unknown characters after it.
constexpr std::string_view kUnknownPiece = "<unk>";

// How many bytes at the start of `rest` are this token; 0 if it is not there.
size_t Match(std::string_view rest, std::string_view spelling) {
  if (rest.starts_with(spelling)) return spelling.size();
  const std::optional<char> byte = FromByteToken(spelling);
  return byte.has_value() && rest.starts_with(*byte) ? 1 : 0;
}

}  // namespace

AlignedText AlignedText::Unaligned(std::string_view text) {
  AlignedText result;
  result.text_ = text;
  return result;
}

AlignedText AlignedText::Aligned(std::string_view input) {
  AlignedText result = Unaligned(input);
  ForEachCharacter(input, [&](char32_t, std::string_view bytes) {
    const auto begin = static_cast<uint32_t>(result.origins_.size());
    result.origins_.insert(result.origins_.end(), bytes.size(),
                           {begin, static_cast<uint32_t>(begin + bytes.size())});
  });
  return result;
}

AlignedText::Range AlignedText::Origin(size_t begin, size_t end) const {
  if (origins_.empty()) return {};
  return {origins_[begin].begin, std::max(origins_[begin].begin, origins_[end - 1].end)};
}

AlignedText AlignedText::Sub(size_t begin, size_t end) const {
  AlignedText result = Unaligned(std::string_view(text_).substr(begin, end - begin));
  if (!origins_.empty()) result.origins_.assign(origins_.data() + begin, origins_.data() + end);
  return result;
}

AlignedText AlignedText::Sub(std::string_view part) const {
  const size_t begin = part.data() - text_.data();
  return Sub(begin, begin + part.size());
}

void AlignedText::Append(const AlignedText& other) {
  text_ += other.text_;
  origins_.insert(origins_.end(), other.origins_.begin(), other.origins_.end());
}

void AlignedText::AppendFor(std::string_view replacement, const AlignedText& source, size_t begin,
                            size_t end) {
  text_ += replacement;
  if (source.origins_.empty()) return;
  // Text that is inserted, and replaces nothing, is aligned with an empty range at that place.
  const uint32_t place =
      begin < source.origins_.size() ? source.origins_[begin].begin : source.origins_.back().end;
  origins_.resize(text_.size(), begin < end ? source.Origin(begin, end) : Range{place, place});
}

AlignedText AlignedText::Prefixed(std::string_view prefix) const {
  AlignedText result;
  if (!text_.empty()) result.AppendFor(prefix, *this, 0, 1);
  result.Append(*this);
  return result;
}

AlignedText AlignedText::Map(const std::function<std::string(std::string_view)>& rewrite) const {
  AlignedText whole;
  whole.AppendFor(rewrite(text_), *this, 0, text_.size());
  if (origins_.empty()) return whole;
  const std::string_view all = text_;
  AlignedText result;
  for (size_t at = 0; at < all.size();) {
    const std::string_view grapheme = all.substr(at, GraphemeSize(all.substr(at)));
    AlignedText parts;
    ForEachCharacter(grapheme, [&](char32_t, std::string_view bytes) {
      const size_t begin = bytes.data() - all.data();
      parts.AppendFor(rewrite(bytes), *this, begin, begin + bytes.size());
    });
    if (const std::string together = rewrite(grapheme); together != parts.text_) {
      // As in `tokenizers`, old and new characters pair up in order, and any extra new ones are
      // aligned with the last old one.
      size_t begin = at;
      ForEachCharacter(together, [&](char32_t, std::string_view bytes) {
        const size_t end = begin + FirstCharacter(all.substr(begin)).size;
        result.AppendFor(bytes, *this, begin, end);
        if (end < at + grapheme.size()) begin = end;
      });
    } else {
      result.Append(parts);
    }
    at += grapheme.size();
  }
  // If the rule does look across graphemes, the two results differ. The text that was rewritten as
  // a whole is then the right one, though its alignment is coarser.
  return result.text_ == whole.text_ ? result : whole;
}

std::vector<Offsets> LocateTokens(std::string_view word,
                                  std::span<const std::string_view> spellings) {
  std::vector<Offsets> offsets;
  size_t at = 0;
  for (size_t i = 0; i < spellings.size(); ++i) {
    at = std::min(at, word.size() - 1);
    size_t end = at + Match(word.substr(at), spellings[i]);
    if (i + 1 == spellings.size()) {
      end = word.size();
    } else if (end == at || spellings[i] == kUnknownPiece) {
      // Unknown characters are either fused into one token, or get one each.
      if (end == at) end += FirstCharacter(word.substr(at)).size;
      while (end < word.size() && spellings[i + 1] != spellings[i] &&
             Match(word.substr(end), spellings[i + 1]) == 0) {
        end += FirstCharacter(word.substr(end)).size;
      }
    }
    offsets.push_back({at, end});
    at = end;
  }
  return offsets;
}

}  // namespace npukit::text
