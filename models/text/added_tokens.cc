#include "models/text/added_tokens.h"

#include <algorithm>
#include <utility>

#include "models/text/unicode.h"
#include "sdk/base/status.h"
#include "utf8proc.h"

namespace npukit::text {
namespace {

bool IsWordCharacter(Character character) {
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(character.code));
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
         category == UTF8PROC_CATEGORY_PC || character.code == 0x200C || character.code == 0x200D;
}

bool TouchesWord(std::string_view before, std::string_view after) {
  return (!before.empty() && IsWordCharacter(LastCharacter(before))) ||
         (!after.empty() && IsWordCharacter(FirstCharacter(after)));
}

}  // namespace

absl::StatusOr<AddedTokens> AddedTokens::Create(std::span<const AddedToken> tokens,
                                                const Vocabulary& base, Normalizer normalizer,
                                                Options options) {
  AddedTokens added;
  added.options_ = options;
  added.normalizer_ = std::move(normalizer);
  added.size_ = base.size();
  std::vector<int32_t> order;
  for (const AddedToken& token : tokens) {
    if (token.content.empty()) continue;
    const auto [entry, is_new] =
        added.ids_.try_emplace(token.content, base.Id(token.content).value_or(added.size_));
    if (is_new) order.push_back(entry->second);
    added.size_ = std::max(added.size_, entry->second + 1);
    added.tokens_[entry->second] = token;
  }
  for (const int32_t id : order) {
    AddedToken& token = added.tokens_[id];
    if (token.normalized) {  // It also decodes to its normalized spelling.
      NPUKIT_ASSIGN_OR_RETURN(const AlignedText normalized,
                              added.normalizer_.Apply(AlignedText::Unaligned(token.content)));
      token.content = normalized.text();
    }
    (token.normalized ? added.normalized_ : added.raw_).Insert(token.content, id);
  }
  return added;
}

absl::Status AddedTokens::Match(const Trie& trie, const AlignedText& source,
                                OnSegment on_segment) const {
  const std::string_view text = source.text();
  size_t done = 0;
  for (size_t at = 0; at < text.size();) {
    const auto [size, id] = trie.LongestPrefix(text.substr(at));
    const size_t begin = at;
    at += std::max<size_t>(size, 1);
    if (size == 0) continue;
    const AddedToken& token = tokens_.at(id);
    if (token.special && !options_.match_special) continue;
    if (token.single_word && TouchesWord(text.substr(0, begin), text.substr(at))) continue;
    std::string_view before = text.substr(done, std::max(begin, done) - done);
    if (token.lstrip) before = StripTrailingWhitespace(before);
    if (!before.empty()) NPUKIT_RETURN_IF_ERROR(on_segment({.text = source.Sub(before)}));
    NPUKIT_RETURN_IF_ERROR(on_segment({.id = id, .text = source.Sub(begin, at)}));
    done = std::max(done, at);
    if (token.rstrip) done = text.size() - StripLeadingWhitespace(text.substr(done)).size();
  }
  return done < text.size() ? on_segment({.text = source.Sub(done, text.size())})
                            : absl::OkStatus();
}

absl::Status AddedTokens::Split(const AlignedText& text, OnSegment on_segment) const {
  return Match(raw_, text, [&](Segment segment) -> absl::Status {
    if (segment.id) return on_segment(std::move(segment));
    NPUKIT_ASSIGN_OR_RETURN(const AlignedText normalized,
                            normalizer_.Apply(std::move(segment.text)));
    return Match(normalized_, normalized, on_segment);
  });
}

std::optional<int32_t> AddedTokens::Id(std::string_view content) const {
  const auto found = ids_.find(content);
  if (found == ids_.end()) return std::nullopt;
  return found->second;
}

const AddedToken* AddedTokens::Find(int32_t id) const {
  const auto found = tokens_.find(id);
  return found == tokens_.end() ? nullptr : &found->second;
}

}  // namespace npukit::text
