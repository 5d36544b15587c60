// The decoding strategies, which turn logits into tokens: greedy choice, sampling and beam search.
#ifndef NPUKIT_SDK_RUNTIME_DECODING_H_
#define NPUKIT_SDK_RUNTIME_DECODING_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sdk/runtime/logits.h"
#include "sdk/runtime/request.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// One sequence of the next step: the index of the sequence of this step that it extends, and the
// token that it adds.
struct Continuation {
  int64_t parent;
  int32_t token;
};

class DecodingStrategy {
 public:
  // `request` must outlive the strategy, and may have up to `limit` new tokens.
  DecodingStrategy(const Request& request, int64_t limit) : request_(request), limit_(limit) {}
  virtual ~DecodingStrategy() = default;

  // `logits` has a row for each live sequence, of which there is one at the first call. An empty
  // result means that the request has finished.
  virtual std::vector<Continuation> Advance(const Tensor& logits) = 0;

  // The tokens that can no longer change and, once the request has finished, the reason why.
  const Completion& result() const { return result_; }

 protected:
  History PromptHistory() const { return {request_.prompt.ids, request_.prompt.size()}; }
  bool IsEos(int32_t id) const;
  void ProcessScores(const History& history, std::span<float> scores) const;
  GeneratedToken WithLogprobs(int32_t id, std::span<const float> logits) const;

  const Request& request() const { return request_; }
  int64_t limit() const { return limit_; }

  // Adds a token to the result and tells the caller. Returns false if the caller wants no more.
  bool Emit(GeneratedToken token);
  void Finish(FinishReason reason) { result_.reason = reason; }

 private:
  const Request& request_;
  int64_t limit_;
  Completion result_;
};

// Greedy choice or sampling.
std::unique_ptr<DecodingStrategy> MakeSampler(const Request& request, int64_t limit);

// Chooses as transformers' beam search does. It keeps up to `num_beams` sequences live.
std::unique_ptr<DecodingStrategy> MakeBeamSearch(const Request& request, int64_t limit);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_DECODING_H_
