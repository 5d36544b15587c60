// Strategies that turn logits into tokens.
#ifndef NPUKIT_SDK_RUNTIME_SEARCH_H_
#define NPUKIT_SDK_RUNTIME_SEARCH_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sdk/runtime/logits.h"
#include "sdk/runtime/request.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// A sequence of the next step: which sequence of this step it extends, and by what.
struct Continuation {
  int64_t parent;
  int32_t token;
};

class Search {
 public:
  // `request` outlives the search, and may have up to `limit` new tokens.
  Search(const Request& request, int64_t limit) : request_(request), limit_(limit) {}
  virtual ~Search() = default;

  // `logits` has a row for each live sequence; at first there is one. No continuations: finished.
  virtual std::vector<Continuation> Advance(const Tensor& logits) = 0;

  // The tokens that are certain so far and, once finished, the reason.
  const Completion& result() const { return result_; }

 protected:
  History PromptHistory() const { return {request_.prompt.ids, request_.prompt.size()}; }
  bool IsEos(int32_t id) const;
  void Adjust(const History& history, std::span<float> scores) const;
  GeneratedToken Describe(int32_t id, std::span<const float> logits) const;

  const Request& request() const { return request_; }
  int64_t limit() const { return limit_; }

  // Adds a token to the result and tells the caller. False if the caller wants no more.
  bool Emit(GeneratedToken token);
  void Finish(FinishReason reason) { result_.reason = reason; }

 private:
  const Request& request_;
  int64_t limit_;
  Completion result_;
};

// Greedy choice or sampling.
std::unique_ptr<Search> MakeSampler(const Request& request, int64_t limit);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_SEARCH_H_
