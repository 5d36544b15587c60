// Schedules requests on a model's decoder: the generation loop, with continuous batching.
// Public API.
//
//   Engine engine(model.decoder());
//   engine.Submit({.prompt = {.ids = ids}, .on_token = print});
//   while (!engine.idle()) {
//     for (const Completion& done : engine.Step()) ...
//   }
#ifndef NPUKIT_SDK_RUNTIME_ENGINE_H_
#define NPUKIT_SDK_RUNTIME_ENGINE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/runtime/decoder.h"
#include "sdk/runtime/request.h"
#include "sdk/runtime/sequences.h"
#include "sdk/runtime/usage.h"

namespace npukit {

// Requests start in the order of submission, each as soon as there are slots and blocks for the
// longest that it may become, and leave as they finish. A request's tokens do not depend on the
// others. Submit and Cancel may be called from any thread or from a callback; all other methods
// must be called from a single thread.
class Engine {
 public:
  // Takes over the KV pools of `decoder`, which must outlive the engine and serve nothing else
  // while the engine has requests.
  explicit Engine(Decoder& decoder);
  ~Engine();

  // Refuses a request that can never run.
  absl::StatusOr<RequestId> Submit(Request request);

  // The request ends at the next step, with the tokens that it has. Does nothing if it has ended.
  void Cancel(RequestId id);

  // Prefills the requests that can start, then decodes one token of every running request. Gives
  // those that ended.
  std::vector<Completion> Step();

  bool idle() const;
  const GenerationUsage& usage() const { return usage_; }
  int64_t free_blocks() const { return sequences_.free_blocks(); }

 private:
  struct Job;

  void DropCancelled();
  void StartWaiting();
  absl::Status Start(Job& job);
  void DecodeRunning();

  // In place of a decode step, for a job that passes the decoder's recompute_length with it.
  absl::Status Recompute(Job& job);

  // Lets the job's decoding strategy choose tokens, and closes and forks its sequences to match.
  absl::Status Advance(Job& job, const Tensor& logits);

  void End(Job& job, const absl::Status& status);

  Decoder& decoder_;
  Sequences sequences_;
  GenerationUsage usage_;
  std::list<Job> running_;
  std::vector<Completion> ended_;

  mutable std::mutex mutex_;  // Guards the members below it.
  std::list<Job> waiting_;
  std::set<RequestId> cancelled_;
  RequestId next_id_ = 0;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_ENGINE_H_
