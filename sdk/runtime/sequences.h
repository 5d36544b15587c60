// Sequences in a paged KV cache whose block tables the runtime owns. Public API.
//
//   Sequences sequences(decoder);
//   const SequenceId a = *sequences.Open();
//   sequences.Prefill(a, {.ids = system_prompt});
//   const SequenceId b = *sequences.Fork(a);  // Shares a's blocks until either writes to one.
#ifndef NPUKIT_SDK_RUNTIME_SEQUENCES_H_
#define NPUKIT_SDK_RUNTIME_SEQUENCES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "sdk/runtime/block_pool.h"
#include "sdk/runtime/decoder.h"
#include "sdk/runtime/tokens.h"

namespace npukit {

// The id of a closed sequence is never given to another.
using SequenceId = int64_t;

struct SequenceOptions {
  int32_t adapter = 0;

  // For a model with cross-attention: the encoder's output, and the part that is not padding.
  Tensor encoder_states;
  TokenRange encoder_range;
  // If adapters change the encoder: the one that it ran with, which `adapter` must be too.
  std::optional<int32_t> encoder_adapter;
};

struct ForkOptions {
  // How many of the parent's tokens to keep; all by default. A recurrent state cannot go back, so
  // a model that has one keeps all or none.
  std::optional<int64_t> length;

  // Copy the blocks at once, instead of sharing them.
  bool copy = false;
};

// Running out of slots or blocks is ResourceExhausted, and leaves every sequence as it was.
class Sequences {
 public:
  // Takes over the pools of `decoder`, which must outlive it.
  explicit Sequences(Decoder& decoder);
  Sequences(const Sequences&) = delete;
  Sequences& operator=(const Sequences&) = delete;

  absl::StatusOr<SequenceId> Open(const SequenceOptions& options = {});
  absl::StatusOr<SequenceId> Fork(SequenceId parent, const ForkOptions& options = {});
  void Close(SequenceId id);

  // These take and give what the methods of Decoder with the same names do.
  absl::StatusOr<TensorMap> Prefill(SequenceId id, const Tokens& tokens);
  absl::StatusOr<TensorMap> Decode(std::span<const SequenceId> ids, std::span<const Tokens> tokens);

  int64_t free_slots() const { return decoder_.geometry().slots - std::ssize(live_); }
  int64_t free_blocks() const { return full_.available(); }

 private:
  struct Sequence {
    CacheView cache;

    // The first key that the window ring still holds.
    int64_t oldest_key = 0;
  };

  absl::StatusOr<Sequence*> Find(SequenceId id);
  absl::Status CheckSlot() const;
  absl::Status Exhausted(int64_t needed) const;

  // Gives each sequence blocks of its own for its next tokens.
  absl::Status Reserve(std::span<Sequence* const> sequences, std::span<const Tokens> tokens);

  // Makes an entry of a block table name a block that no other sequence uses, copying a shared one.
  // The entry may be the one just past the end of the table.
  absl::Status Own(CacheKind kind, CacheView& cache, int64_t entry);

  Decoder& decoder_;
  BlockPool full_;
  BlockPool window_;
  BlockPool encoder_;
  BlockPool states_;
  std::map<SequenceId, Sequence> live_;
  SequenceId next_id_ = 0;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_SEQUENCES_H_
