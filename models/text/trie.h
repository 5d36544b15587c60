#ifndef NPUKIT_MODELS_TEXT_TRIE_H_
#define NPUKIT_MODELS_TEXT_TRIE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace npukit::text {

// Maps strings to ids, and finds all of them that a text starts with.
class Trie {
 public:
  void Insert(std::string_view key, int32_t id) {
    uint32_t node = 0;
    for (const char byte : key) {
      node = children_.try_emplace(Edge(node, byte), ids_.size()).first->second;
      if (node == ids_.size()) ids_.push_back(kNone);
    }
    ids_[node] = id;
  }

  // Calls `visit(size, id)` for each key that is a prefix of `text`, the shortest first.
  template <typename Visit>
  void ForEachPrefix(std::string_view text, const Visit& visit) const {
    uint32_t node = 0;
    for (size_t size = 1; size <= text.size(); ++size) {
      const auto child = children_.find(Edge(node, text[size - 1]));
      if (child == children_.end()) return;
      node = child->second;
      if (ids_[node] != kNone) visit(size, ids_[node]);
    }
  }

  struct Match {
    size_t size = 0;  // Zero if no key is a prefix.
    int32_t id = 0;
  };

  Match LongestPrefix(std::string_view text) const {
    Match longest;
    ForEachPrefix(text, [&](size_t size, int32_t id) { longest = {.size = size, .id = id}; });
    return longest;
  }

 private:
  static constexpr int32_t kNone = -1;

  static uint64_t Edge(uint64_t node, char byte) {
    return (node << 8) | static_cast<uint8_t>(byte);
  }

  absl::flat_hash_map<uint64_t, uint32_t> children_;
  std::vector<int32_t> ids_ = {kNone};
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_TRIE_H_
