#include "models/text/vocabulary.h"

#include "models/text/byte_alphabet.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit::text {

absl::StatusOr<Vocabulary> Vocabulary::Read(const Json& object) {
  if (!object.is_object() || object.size() == 0) {
    return InvalidArgument("the vocabulary must be an object that maps tokens to ids");
  }
  Vocabulary vocabulary;
  vocabulary.ids_.reserve(object.size());
  vocabulary.tokens_.reserve(object.size());
  for (size_t i = 0; i < object.size(); ++i) {
    const Json& id = object.at(i);
    NPUKIT_RETURN_IF_ERROR(vocabulary.Add(object.keys()[i], id.is_int() ? id.as_int() : -1));
  }
  return vocabulary;
}

absl::Status Vocabulary::Add(std::string_view token, int64_t id) {
  if (absl::Status status = CheckUtf8(token); !status.ok()) {
    return WithContext(status, absl::StrCat("token ", id));
  }
  if (id < 0 || id > kMaxTokenId) {
    return InvalidArgument("the id of token `", token, "` must be an integer from 0 to ",
                           kMaxTokenId);
  }
  if (id >= size()) tokens_.resize(id + 1);
  tokens_[id] = token;
  ids_[token] = static_cast<int32_t>(id);
  return absl::OkStatus();
}

std::optional<int32_t> Vocabulary::Id(std::string_view token) const {
  const auto found = ids_.find(token);
  if (found == ids_.end()) return std::nullopt;
  return found->second;
}

std::optional<std::string_view> Vocabulary::Token(int32_t id) const {
  if (id < 0 || id >= size()) return std::nullopt;
  return tokens_[id];
}

bool Vocabulary::AppendByteTokens(std::string_view bytes, std::vector<int32_t>& ids) const {
  const size_t before = ids.size();
  for (const char byte : bytes) {
    const std::optional<int32_t> id = Id(ToByteToken(byte));
    if (!id) {
      ids.resize(before);
      return false;
    }
    ids.push_back(*id);
  }
  return true;
}

}  // namespace npukit::text
