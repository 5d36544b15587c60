// Prefill and decode over block tables that the caller owns, as a serving engine wants them.
// Sequences (sequences.h) manages the tables for you. Public API.
#ifndef NPUKIT_SDK_RUNTIME_DECODER_H_
#define NPUKIT_SDK_RUNTIME_DECODER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"
#include "sdk/runtime/cache_geometry.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/runtime/prefill_graphs.h"
#include "sdk/runtime/tokens.h"

namespace npukit {

namespace serving {
class GraphRunner;
}  // namespace serving

enum class CacheKind : uint8_t { kFull, kWindow, kRecurrent };

// It keeps nothing between calls but the contents of the pools. A call that fails on its input
// changes neither them nor a CacheView. One call at a time.
class Decoder {
 public:
  static absl::StatusOr<Decoder> Load(const Package& package, const Device& device);

  const CacheGeometry& geometry() const { return geometry_; }
  const Device& device() const { return module_.device(); }
  int64_t vocab_size() const { return facts_.vocab_size; }

  // Positive for a model, such as Phi-3 with LongRoPE, that encodes all its positions otherwise
  // once a sequence is longer than this. Prefill and Decode leave cached keys as they are, so
  // whoever generates prefills the whole sequence again when it first passes this length.
  int64_t recompute_length() const { return facts_.recompute_length; }

  // Appends tokens to one sequence, chunk by chunk. Gives "logits" [vocab] of the last token or,
  // without a head, "last_hidden_state" [tokens,hidden]. With `all_logits`, they are
  // [tokens,vocab].
  absl::StatusOr<TensorMap> Prefill(CacheView& cache, const Tokens& tokens);

  // Appends one token to each sequence, in the smallest bucket that fits. The outputs have a row
  // for each: "logits" [rows,vocab] or "last_hidden_state" [rows,1,hidden].
  absl::StatusOr<TensorMap> Decode(std::span<CacheView* const> caches,
                                   std::span<const Tokens> tokens);

  // Projects an encoder's output, f32[encoder_length,hidden], into the cross-attention cache.
  absl::Status WriteEncoderSlot(int32_t slot, const Tensor& states, int32_t adapter = 0);

  // A block of kRecurrent is a state's slot.
  absl::Status CopyBlock(CacheKind kind, int32_t from, int32_t to);

  // The checks of Prefill and Decode that do not concern block tables.
  absl::Status CheckTokens(const CacheView& cache, const Tokens& tokens) const;

 private:
  friend class serving::GraphRunner;

  Decoder(LoadedModule module, const Package& package);

  absl::Status ReadSignatures(const Package& package);
  absl::Status CheckEmbeddings(const Tokens& tokens) const;
  absl::Status CheckPositions(const CacheView& cache, const Tokens& tokens) const;
  absl::Status CheckBlocks(const CacheView& cache, const Tokens& tokens) const;

  // Fills in positions, and looks tokens up if the table is on the host.
  Tokens Complete(const CacheView& cache, Tokens tokens) const;

  LoadedModule module_;
  DecoderFacts facts_;
  CacheGeometry geometry_;
  int64_t adapters_;
  int64_t embedding_width_ = 0;

  // 0 if a position is one number.
  int64_t position_axes_ = 0;
  Tensor host_table_;

  // From smallest to largest.
  std::vector<int64_t> buckets_;
  PrefillGraphs prefills_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_DECODER_H_
