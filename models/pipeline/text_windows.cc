#include "models/pipeline/text_windows.h"

#include <algorithm>
#include <span>

#include "absl/log/check.h"
#include "absl/strings/str_replace.h"
#include "models/text/tokenizer.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {

absl::StatusOr<TokenizedText> TokenizedText::Read(const std::string& path,
                                                  const std::string& folder) {
  constexpr int64_t kMaxBytes = int64_t{64} << 20;
  NPUKIT_ASSIGN_OR_RETURN(std::string contents, ReadTextFile(path, kMaxBytes));
  // As in Python's text mode: a score must not depend on the system that saved the file.
  absl::StrReplaceAll({{"\r\n", "\n"}}, &contents);
  NPUKIT_ASSIGN_OR_RETURN(const Tokenizer tokenizer, Tokenizer::Load(folder));
  TokenizedText text;
  NPUKIT_ASSIGN_OR_RETURN(
      text.ids, WithContext(tokenizer.Encode(contents, {.add_special_tokens = false}), path));
  if (text.ids.size() < 2) return InvalidArgument(path, " has fewer than two tokens");
  const PlacedToken first{.id = text.ids[0], .text = 0};
  for (const PlacedToken& token : tokenizer.Frame(std::span(&first, 1))) {
    if (token.text == 0) break;
    text.opening.push_back(token.id);
  }
  return text;
}

std::vector<std::vector<int32_t>> TokenizedText::Windows(int64_t length) const {
  const int64_t room = length - std::ssize(opening);
  CHECK_GT(room, 0);
  std::vector<std::vector<int32_t>> windows;
  for (int64_t first = 0; first < std::ssize(ids); first += room) {
    std::vector<int32_t>& window = windows.emplace_back(opening);
    window.insert(window.end(), ids.begin() + first,
                  ids.begin() + std::min(first + room, std::ssize(ids)));
  }
  return windows;
}

}  // namespace npukit
