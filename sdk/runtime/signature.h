// The names by which the runtime finds its way around compiled graphs. They are part of the
// package format. B is the rows of a graph, T the tokens of each, and S the encoder's length.
#ifndef NPUKIT_SDK_RUNTIME_SIGNATURE_H_
#define NPUKIT_SDK_RUNTIME_SIGNATURE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace npukit {

namespace signature {

// Graphs. An image prefill exists where an image that attends both ways is longer than a chunk.
inline constexpr std::string_view kPrefill = "prefill";
inline constexpr std::string_view kImagePrefill = "image_prefill";
inline constexpr std::string_view kCrossKv = "cross_kv";
inline constexpr std::string_view kEncode = "encode";
inline std::string Encode(int64_t length) { return absl::StrCat(kEncode, "_", length); }
inline std::string Decode(int64_t rows) { return absl::StrCat("decode_", rows); }

// `prefill` takes the largest chunk, and these the smaller ones.
inline std::string Prefill(int64_t tokens) { return absl::StrCat(kPrefill, "_", tokens); }

// For a chunk that is not the last of its prompt: it fills the cache, and has no head. A package
// may lack these.
inline std::string FillCache(int64_t tokens) { return absl::StrCat("fill_cache_", tokens); }

// B rows of `speculative_tokens` + 1 tokens, with the logits of each.
inline std::string Verify(int64_t rows) { return absl::StrCat("verify_", rows); }

// A row for each of B sequences that decode, and then one for each token of another's chunk. The
// chunk has spans and block tables of its own, under this prefix. `last_index`, [B+1], names the
// rows that get logits.
inline std::string Mixed(int64_t rows, int64_t tokens) {
  return absl::StrCat("mixed_", rows, "_", tokens);
}
inline constexpr std::string_view kChunk = "chunk.";

// Inputs. A graph has those that it needs.
inline constexpr std::string_view kIds = "input_ids";             // [B,T]; -1 gives zeros.
inline constexpr std::string_view kEmbeddings = "inputs_embeds";  // [B,T,hidden], added to those.
inline constexpr std::string_view kPositions = "position_ids";    // [B,T]
inline constexpr std::string_view kRopeLengths = "rope_lengths";  // [B]: the last position + 1.
inline constexpr std::string_view kAdapters = "adapter_ids";      // [B]
inline constexpr std::string_view kLastIndex = "last_index";      // [1]: whose logits to compute.
inline constexpr std::string_view kLive = "live";  // [B,T]: 0 for padding, which no expert gets.
inline constexpr std::string_view kEncoderStates = "encoder_hidden_states";  // [1,S,hidden]
inline constexpr std::string_view kEncoderSpans = "spans";                   // [1,S,2]

// [B,T]. A model whose positions have several axes takes one of these for each, counted from 0.
inline std::string AxisPositions(int64_t axis) { return absl::StrCat(kPositions, ".", axis); }

// A vision tower that takes images of any size has this input, [1,length,values of a patch], and
// others that its family's processor fills in.
inline constexpr std::string_view kPatches = "patches";

// Each cache prefixes its states, and its inputs `slots`, `spans` and `block_table`.
inline constexpr std::string_view kFullCache = "full.";
inline constexpr std::string_view kWindowCache = "window.";
inline constexpr std::string_view kCrossCache = "cross.";
inline std::string Slots(std::string_view cache) { return absl::StrCat(cache, "slots"); }
inline std::string Spans(std::string_view cache) { return absl::StrCat(cache, "spans"); }
inline std::string BlockTable(std::string_view cache) { return absl::StrCat(cache, "block_table"); }

// A recurrence keeps one slot of each state with this prefix for a sequence. A row starts from its
// source, or from zeros if that is -1, and leaves its state in its target.
inline constexpr std::string_view kRecurrentCache = "recurrent.";
inline constexpr std::string_view kSources = "recurrent.sources";  // [B]
inline constexpr std::string_view kTargets = "recurrent.targets";  // [B]
inline constexpr std::string_view kLengths =
    "recurrent.lengths";  // [B]: tokens that are no padding.
inline constexpr std::string_view kVisible = "recurrent.visible";  // [B,T]: 0 for a masked token.

// [B,L]: the slots of `kv_write` for the target's L rows of a convolution's history.
inline constexpr std::string_view kHistorySlots = "recurrent.history_slots";

// Outputs. With `all_logits`, those of a prefill are [1,T,vocab].
inline constexpr std::string_view kLogits = "logits";                       // [B,vocab]
inline constexpr std::string_view kHiddenStates = "last_hidden_state";      // [B,T,hidden]
inline constexpr std::string_view kCrossAttention = "alignment_attention";  // [B,heads,S]

// [1,1,hidden]: what the head would have taken. Nothing reads it, but a graph needs an output.
inline constexpr std::string_view kHeadInput = "head_input";

inline constexpr std::string_view kHostTokenTable = "host.token_table";

}  // namespace signature

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_SIGNATURE_H_
