#include "sdk/runtime/engine.h"

#include <algorithm>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/runtime/decoding.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

absl::StatusOr<Tensor> LogitsOf(const absl::StatusOr<TensorMap>& outputs) {
  NPUKIT_RETURN_IF_ERROR(outputs.status());
  const auto logits = outputs->find(signature::kLogits);
  if (logits != outputs->end()) return logits->second;
  return InvalidArgument("this model was compiled without its head, so it cannot generate");
}

// A model that was compiled with `all_logits` gives a row for each token of a prefill.
Tensor LastRow(const Tensor& logits) {
  return logits.rank() == 2 ? logits.Row(logits.dim(0) - 1) : logits;
}

// The position id of the first token that is generated after `prompt`.
int64_t NextPosition(const Tokens& prompt) {
  for (int64_t t = std::ssize(prompt.positions); t-- > 0;) {
    if (prompt.mask.empty() || prompt.mask[t] != 0) return prompt.positions[t] + int64_t{1};
  }
  return prompt.Visible();
}

Tokens Extend(Tokens prompt, std::span<const int32_t> generated) {
  int64_t position = NextPosition(prompt);
  for (const int32_t id : generated) {
    prompt.ids.push_back(id);
    if (!prompt.mask.empty()) prompt.mask.push_back(1);
    if (!prompt.positions.empty()) prompt.positions.push_back(static_cast<int32_t>(position++));
  }
  return prompt;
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

  // Until the sequences pass the decoder's recompute_length: the tokens that each has generated,
  // its pending one included. Empty after that, and for a decoder that never recomputes.
  std::vector<std::vector<int32_t>> generated;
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
  ++usage_.prompts;
  NPUKIT_ASSIGN_OR_RETURN(const SequenceId id, sequences_.Open(job.request.sequence));
  job.sequences = {id};
  const int64_t boundary = decoder_.recompute_length();
  if (boundary > 0 && NextPosition(job.request.prompt) <= boundary) job.generated.resize(1);
  NPUKIT_ASSIGN_OR_RETURN(const Tensor logits,
                          LogitsOf(sequences_.Prefill(id, job.request.prompt)));
  return Advance(job, Stack(std::vector{LastRow(logits)}));
}

absl::Status Engine::Recompute(Job& job) {
  const UsageMeter meter(decoder_.device(), usage_.decode);
  ++usage_.decode_steps;
  ++usage_.decoded_tokens;
  for (const SequenceId id : std::exchange(job.sequences, {})) sequences_.Close(id);
  std::vector<Tensor> logits;
  for (const std::vector<int32_t>& generated : std::exchange(job.generated, {})) {
    NPUKIT_ASSIGN_OR_RETURN(const SequenceId id, sequences_.Open(job.request.sequence));
    job.sequences.push_back(id);
    NPUKIT_ASSIGN_OR_RETURN(
        const Tensor all, LogitsOf(sequences_.Prefill(id, Extend(job.request.prompt, generated))));
    logits.push_back(LastRow(all));
  }
  return Advance(job, Stack(logits));
}

void Engine::DecodeRunning() {
  for (Job& job : running_) {
    if (job.ended || job.generated.empty() ||
        NextPosition(job.request.prompt) + std::ssize(job.generated[0]) <=
            decoder_.recompute_length()) {
      continue;
    }
    const absl::Status status = Recompute(job);
    if (!status.ok() || job.sequences.empty()) End(job, status);
  }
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
    ++usage_.decoded_tokens;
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
  const std::vector<std::vector<int32_t>> generated = std::exchange(job.generated, {});
  for (const Continuation& step : next) {
    if (!generated.empty())
      job.generated.emplace_back(generated[step.parent]).push_back(step.token);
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
