// Runs one graph of a step on a decoder, and brings back as much of the logits as is needed.
#ifndef NPUKIT_SDK_SERVING_GRAPH_RUNNER_H_
#define NPUKIT_SDK_SERVING_GRAPH_RUNNER_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "sdk/runtime/decoder.h"
#include "sdk/runtime/step_inputs.h"
#include "sdk/serving/graph_set.h"
#include "sdk/serving/top_candidates.h"

namespace npukit::serving {

// The tokens of a Work.
struct Feed {
  Tokens tokens;

  // The length by which dynamic RoPE and LongRoPE choose their frequencies.
  int32_t rope_length = 1;
};

// One row of logits.
struct Scores {
  // f32[1,vocab]. A token that is no candidate gets minus infinity.
  Tensor Dense(int64_t vocab_size) const;

  Sequence* sequence = nullptr;

  // Every score in order of id if `ids` is empty, and otherwise those of these tokens.
  Tensor values;
  Tensor ids;
};

struct RunnerOptions {
  // Whether the device picks the candidates, where it can and the sequences allow.
  bool device_sampling = true;

  // For a draft model, which has no adapters and always takes its likeliest token.
  bool is_draft = false;
};

class GraphRunner {
 public:
  // `decoder` must outlive it.
  GraphRunner(Decoder& decoder, RunnerOptions options)
      : decoder_(decoder), options_(options), top_(decoder.device(), decoder.vocab_size()) {}

  Decoder& decoder() const { return decoder_; }

  // Gives a row for each token that is to be chosen, in the order of the run's works.
  absl::StatusOr<std::vector<Scores>> Run(const GraphRun& run,
                                          absl::FunctionRef<Feed(const Work&)> feed);

  // Rows of logits of which only the candidates left the device.
  int64_t rows_sampled_on_device() const { return rows_sampled_on_device_; }

 private:
  struct Wanted {
    int64_t row;
    Sequence* sequence;

    // As Sequence::candidates, and at most TopCandidates::kMost.
    int64_t candidates;
  };

  absl::Status Place(const Work& work, const Feed& feed, int64_t row, StepInputs& inputs) const;
  absl::Status Execute(const GraphRun& run, absl::FunctionRef<Feed(const Work&)> feed) const;
  std::vector<Wanted> WantedRows(const GraphRun& run) const;
  absl::Status ReadCandidates(const Buffer& logits, int64_t rows, std::span<const Wanted> wanted,
                              std::span<Scores> scores);

  Decoder& decoder_;
  RunnerOptions options_;
  TopCandidates top_;
  int64_t rows_sampled_on_device_ = 0;
};

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_GRAPH_RUNNER_H_
