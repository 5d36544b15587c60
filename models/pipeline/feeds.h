// Turns inputs that are named as transformers names them into those of an encoder-only model's
// graph.
#ifndef NPUKIT_MODELS_PIPELINE_FEEDS_H_
#define NPUKIT_MODELS_PIPELINE_FEEDS_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "models/families/encoder_only.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// One row of a batch.
struct Feed {
  // Each has a first axis of 1. The graph takes those that it has, and kPooledIndex counts within
  // this row.
  TensorMap inputs;

  // For each position of the row's results, where the graph has it. Empty if they have none.
  std::vector<int32_t> places;
};

// A feed for each row of `inputs`. `options` are those that the graph was compiled with.
absl::StatusOr<std::vector<Feed>> MakeFeeds(const EncoderInput& input,
                                            const CompileOptions& options, const TensorMap& inputs);

// The name and the shape of one row of the model's main input, at the size that was compiled.
std::pair<std::string_view, Shape> MainInput(const EncoderInput& input,
                                             const CompileOptions& options);

// An error if a text of `tokens` is too long for the model, or for a graph of `max_seq_len`.
absl::Status CheckTextLength(int64_t tokens, const TextInput& text, int64_t max_seq_len);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_FEEDS_H_
