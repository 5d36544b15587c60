#ifndef NPUKIT_MODELS_TEXT_VOCABULARY_H_
#define NPUKIT_MODELS_TEXT_VOCABULARY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit::text {

inline constexpr int32_t kMaxTokenId = (1 << 22) - 1;

// Tokens and their ids. Some ids may have no token.
class Vocabulary {
 public:
  // Reads an object that maps tokens to ids.
  static absl::StatusOr<Vocabulary> Read(const Json& object);

  absl::Status Add(std::string_view token, int64_t id);

  std::optional<int32_t> Id(std::string_view token) const;
  std::optional<std::string_view> Token(int32_t id) const;

  // Appends one "<0xNN>" token for each byte. If one is missing, appends none and returns false.
  bool AppendByteTokens(std::string_view bytes, std::vector<int32_t>& ids) const;

  // One more than the highest id.
  int32_t size() const { return static_cast<int32_t>(tokens_.size()); }

 private:
  absl::flat_hash_map<std::string, int32_t> ids_;
  std::vector<std::optional<std::string>> tokens_;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_VOCABULARY_H_
