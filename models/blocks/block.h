// A layer is made of blocks: a mixer, which moves information between tokens, and a feed-forward,
// which works on each token alone. docs/models.md shows how to add one.
#ifndef NPUKIT_MODELS_BLOCKS_BLOCK_H_
#define NPUKIT_MODELS_BLOCKS_BLOCK_H_

#include <any>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/base/settings.h"
#include "sdk/ir/graph.h"

namespace npukit {

class StackContext;

// The caches that a decoder keeps from one step to the next.
enum class StateKind : uint8_t {
  kFull,       // An entry for every token of a sequence, in pages.
  kWindow,     // An entry for each of the last `window` tokens, in a ring of pages.
  kEncoder,    // An entry for each position of the encoder's output, written once.
  kRecurrent,  // `window` entries for each sequence, which every step rewrites.
};

// A tensor that a block keeps in a cache. Each token's entry is [heads, width].
struct State {
  // Distinct among the layer's states of this kind.
  std::string name;
  StateKind kind = StateKind::kFull;
  int64_t heads = 0;
  int64_t width = 0;

  // For kWindow: how many tokens a query sees, its own included.
  int64_t window = 0;
};

// What the compiler must know of a block before it builds any graph.
struct BlockTraits {
  // Starts the labels of the block's nodes, after the layer's number.
  std::string_view label;
  std::vector<State> states;

  // The longest sequence that its position encoding is made for; 0 if it has none.
  int64_t reach = 0;

  // Past this length its position encoding changes with the length of the sequence, and a graph
  // is then right only for positions below its own max_seq_len.
  int64_t static_length = Settings::kMaxSize;

  // Whether it looks up the tokens' ids, so that their embeddings are not enough.
  bool needs_ids = false;
};

// Holds a block of any type, by value. That type is a plain struct with two methods:
//
//   BlockTraits Traits() const;
//   ValueId Build(StackContext& context, ValueId x) const;  // [rows,tokens,hidden] to the same.
class Block {
 public:
  Block() = default;

  template <typename T>
    requires(!std::same_as<T, Block> && requires { &T::Build; })
  Block(T block)  // NOLINT(google-explicit-constructor): layers are written as nested structs.
      : value_(std::move(block)),
        traits_([](const std::any& value) { return std::any_cast<const T&>(value).Traits(); }),
        build_([](const std::any& value, StackContext& context, ValueId x) {
          return std::any_cast<const T&>(value).Build(context, x);
        }) {}

  bool empty() const { return !value_.has_value(); }

  // The block, which must be a T. A family adjusts through this what a shared definition made.
  template <typename T>
  T& As() {
    return std::any_cast<T&>(value_);
  }
  template <typename T>
  const T& As() const {
    return std::any_cast<const T&>(value_);
  }

  BlockTraits Traits() const { return traits_(value_); }
  ValueId Build(StackContext& context, ValueId x) const { return build_(value_, context, x); }

 private:
  std::any value_;
  BlockTraits (*traits_)(const std::any&) = nullptr;
  ValueId (*build_)(const std::any&, StackContext&, ValueId) = nullptr;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_BLOCK_H_
