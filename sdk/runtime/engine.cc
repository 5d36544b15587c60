#include "sdk/runtime/engine.h"

#include <algorithm>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/runtime/decoding.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

absl::StatusOr<Tensor> LogitsOf(const absl::StatusOr<TensorMap>& outputs) {
  NPUKIT_RETURN_IF_ERROR(outputs.status());
  const auto logits = outputs->find(signature::kLogits);
  if (logits != outputs->end()) return logits->second;
  return InvalidArgument("this model was compiled without its head, so it cannot generate");
}

}  // namespace

struct Engine::Job {
  RequestId id;
  Request request;
  std::unique_ptr<DecodingStrategy> strategy;

  // The blocks that are reserved for the request: the most that it can hold at once, or the whole
  // pool if that is less.
  int64_t blocks = 0;

  // The live sequences, and the token that each takes next.
  std::vector<SequenceId> sequences;
  std::vector<int32_t> pending;
  bool ended = false;
};

Engine::Engine(Decoder& decoder) : decoder_(decoder), sequences_(decoder) {}

Engine::~Engine() = default;

absl::StatusOr<RequestId> Engine::Submit(Request request) {
  const CacheGeometry& geometry = decoder_.geometry();
  NPUKIT_RETURN_IF_ERROR(request.options.Validate());
  NPUKIT_RETURN_IF_ERROR(
      decoder_.CheckTokens({.adapter = request.sequence.adapter}, request.prompt));
  const int64_t beams = request.options.num_beams;
  if (beams > geometry.slots) {
    return InvalidArgument(beams, " beams need as many slots, and batch_size is ", geometry.slots);
  }
  const int64_t length = request.prompt.size();
  const int64_t limit = request.options.NewTokenLimit(length, geometry.max_seq_len);

  const std::scoped_lock lock(mutex_);
  Job& job = waiting_.emplace_back(Job{.id = next_id_++, .request = std::move(request)});
  job.strategy = beams > 1 ? MakeBeamSearch(job.request, limit) : MakeSampler(job.request, limit);
  job.blocks = std::min(beams * geometry.BlocksFor(length + limit - 1), geometry.num_blocks);
  return job.id;
}

void Engine::Cancel(RequestId id) {
  const std::scoped_lock lock(mutex_);
  cancelled_.insert(id);
}

bool Engine::idle() const {
  const std::scoped_lock lock(mutex_);
  return waiting_.empty() && running_.empty();
}

std::vector<Completion> Engine::Step() {
  DropCancelled();
  StartWaiting();
  DecodeRunning();
  running_.remove_if([](const Job& job) { return job.ended; });
  return std::exchange(ended_, {});
}

void Engine::DropCancelled() {
  const std::scoped_lock lock(mutex_);
  if (cancelled_.empty()) return;
  for (std::list<Job>* jobs : {&running_, &waiting_}) {
    for (Job& job : *jobs) {
      if (!cancelled_.contains(job.id)) continue;
      End(job, absl::OkStatus());
      ended_.back().reason = FinishReason::kCancelled;
    }
    jobs->remove_if([](const Job& job) { return job.ended; });
  }
  cancelled_.clear();
}

void Engine::StartWaiting() {
  while (true) {
    int64_t slots = decoder_.geometry().slots;
    int64_t blocks = decoder_.geometry().num_blocks;
    for (const Job& job : running_) {
      if (job.ended) continue;
      slots -= job.request.options.num_beams;
      blocks -= job.blocks;
    }
    {
      const std::scoped_lock lock(mutex_);
      if (waiting_.empty() || waiting_.front().request.options.num_beams > slots ||
          waiting_.front().blocks > blocks) {
        return;
      }
      running_.splice(running_.end(), waiting_, waiting_.begin());
    }
    Job& job = running_.back();
    const absl::Status status = Start(job);
    if (!status.ok() || job.sequences.empty()) End(job, status);
  }
}

absl::Status Engine::Start(Job& job) {
  const UsageMeter meter(decoder_.device(), usage_.prefill);
  NPUKIT_ASSIGN_OR_RETURN(const SequenceId id, sequences_.Open(job.request.sequence));
  job.sequences = {id};
  NPUKIT_ASSIGN_OR_RETURN(const Tensor logits,
                          LogitsOf(sequences_.Prefill(id, job.request.prompt)));
  return Advance(job, logits.Reshaped({1, logits.elements()}));
}

void Engine::DecodeRunning() {
  std::vector<SequenceId> ids;
  std::vector<Tokens> tokens;
  for (const Job& job : running_) {
    ids.insert(ids.end(), job.sequences.begin(), job.sequences.end());
    for (const int32_t token : job.pending) tokens.push_back({.ids = {token}});
  }
  if (ids.empty()) return;
  const UsageMeter meter(decoder_.device(), usage_.decode);
  ++usage_.decode_steps;
  const absl::StatusOr<Tensor> logits = LogitsOf(sequences_.Decode(ids, tokens));
  int64_t row = 0;
  for (Job& job : running_) {
    if (job.ended) continue;
    const int64_t rows = std::ssize(job.sequences);
    const absl::Status status =
        logits.ok() ? Advance(job, logits->Rows(row, rows)) : logits.status();
    row += rows;
    if (!status.ok() || job.sequences.empty()) End(job, status);
  }
}

absl::Status Engine::Advance(Job& job, const Tensor& logits) {
  const std::vector<Continuation> next = job.strategy->Advance(logits);
  const std::vector<SequenceId> parents = job.sequences;
  // Sequences that end here are closed first, so that the forks below find free slots.
  for (int64_t i = 0; i < std::ssize(parents); ++i) {
    if (std::ranges::count(next, i, &Continuation::parent) == 0) sequences_.Close(parents[i]);
  }
  std::vector<SequenceId> children;
  job.pending.clear();
  for (const Continuation& step : next) {
    SequenceId id = parents[step.parent];
    if (std::ranges::count(children, id) > 0) {
      NPUKIT_ASSIGN_OR_RETURN(id, sequences_.Fork(id));
      job.sequences.push_back(id);
    }
    children.push_back(id);
    job.pending.push_back(step.token);
  }
  job.sequences = std::move(children);
  return absl::OkStatus();
}

void Engine::End(Job& job, const absl::Status& status) {
  for (const SequenceId id : std::exchange(job.sequences, {})) sequences_.Close(id);
  job.pending.clear();
  job.ended = true;
  Completion& completion = ended_.emplace_back(job.strategy->result());
  completion.id = job.id;
  completion.status = status;
  if (!status.ok()) completion.reason = FinishReason::kError;
}

}  // namespace npukit
