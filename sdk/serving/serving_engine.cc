#include "sdk/serving/serving_engine.h"

#include <algorithm>
#include <random>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/runtime/decoding.h"
#include "sdk/runtime/logits.h"
#include "sdk/serving/ngram.h"
#include "sdk/serving/token_history.h"

namespace npukit::serving {

namespace {

// See Sequence::candidates. Sampling takes one more than `top_k`, to show that no tie is cut off.
int64_t CandidatesFor(const Request& request) {
  const GenerationOptions& options = request.options;
  const bool changes_scores =
      request.adjust_scores || options.repetition_penalty != 1 ||
      options.no_repeat_ngram_size > 0 || !options.bad_words_ids.empty() ||
      options.min_new_tokens > 0 || options.min_length > 0 ||
      options.forced_bos_token_id.has_value() || !options.forced_eos_token_ids.empty() ||
      !options.suppress_tokens.empty() || !options.begin_suppress_tokens.empty();
  if (changes_scores || options.logprobs.has_value()) return 0;
  if (!options.do_sample || options.temperature == 0) return 1;
  return options.top_k > 0 && options.top_k < TopCandidates::kMost ? options.top_k + 1 : 0;
}

uint64_t RandomSalt() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

}  // namespace

struct ServingEngine::Job : Sequence {
  static Job& Of(Sequence* sequence) { return *static_cast<Job*>(sequence); }

  RequestId id = 0;
  Request request;
  TokenHistory history;
  std::unique_ptr<DecodingStrategy> strategy;
  double arrival = 0;
  bool has_run = false;
  Served served;

  // Of the present step: the tokens that are proposed, and how many have been chosen. Once one
  // differs from its proposal, or ends the text, the later rows of logits mean nothing.
  std::vector<int32_t> proposed;
  int64_t chosen = 0;
  bool diverged = false;
  bool finished = false;
};

ServingEngine::ServingEngine(LoadedDecoder model, std::optional<LoadedDecoder> draft,
                             const Policy& policy, SchedulerOptions schedule)
    : model_(std::move(model)),
      draft_(std::move(draft)),
      runner_(*model_.decoder, {.device_sampling = policy.device_sampling}),
      scheduler_(std::move(schedule)),
      salt_(RandomSalt()) {
  if (draft_.has_value())
    draft_runner_.emplace(*draft_->decoder, RunnerOptions{.device_sampling = policy.device_sampling,
                                                          .is_draft = true});
}

ServingEngine::~ServingEngine() = default;

absl::StatusOr<std::unique_ptr<ServingEngine>> ServingEngine::Create(
    LoadedDecoder model, const Policy& policy, std::optional<LoadedDecoder> draft) {
  NPUKIT_ASSIGN_OR_RETURN(SchedulerOptions schedule,
                          ScheduleFor(model, draft.has_value() ? &*draft : nullptr, policy));
  return std::unique_ptr<ServingEngine>(
      new ServingEngine(std::move(model), std::move(draft), policy, std::move(schedule)));
}

double ServingEngine::Now() const { return model_.decoder->device().ReadCounters()["seconds"]; }

absl::StatusOr<RequestId> ServingEngine::Submit(Request request, std::optional<double> arrival) {
  NPUKIT_RETURN_IF_ERROR(request.options.Validate());
  if (request.options.num_beams > 1)
    return Unsupported("the serving engine does no beam search; set `num_beams` to 1");
  NPUKIT_RETURN_IF_ERROR(
      model_.decoder->CheckTokens({.adapter = request.sequence.adapter}, request.prompt));
  const int64_t length = request.prompt.size();
  if (length > capacity()) {
    return absl::OutOfRangeError(absl::StrCat("the prompt is too long: it has ", length,
                                              " tokens and the KV pool holds ", capacity(),
                                              "; shorten it or raise kvcache_num_blocks"));
  }
  const int64_t limit = request.options.NewTokenLimit(length, capacity());
  auto job = std::make_unique<Job>();
  NPUKIT_ASSIGN_OR_RETURN(job->history,
                          TokenHistory::Of(request.prompt, salt_ + request.sequence.adapter));
  job->id = next_id_++;
  job->prompt_length = job->length = length;
  job->max_length = length + limit;
  job->whole = request.prompt.bidirectional;
  job->candidates = CandidatesFor(request);
  job->adapter = request.sequence.adapter;
  job->encoder_range = request.sequence.encoder_range;
  job->arrival = arrival.has_value() ? *arrival : Now();
  job->request = std::move(request);
  job->strategy = MakeSampler(job->request, limit);
  job->history.ExtendHashes(scheduler_.options().geometry.block_size, job->hashes);
  scheduler_.Add(*job);
  const RequestId id = job->id;
  jobs_[id] = std::move(job);
  return id;
}

void ServingEngine::Cancel(RequestId id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  End(*found->second, absl::OkStatus());
  ended_.back().completion.reason = FinishReason::kCancelled;
}

std::vector<Served> ServingEngine::Step() {
  const serving::Step& step = scheduler_.Plan();
  if (step.empty()) return std::exchange(ended_, {});
  ++stats_.steps;
  absl::Status status = Begin(step);
  if (status.ok() && draft_.has_value()) status = Draft(step);
  if (status.ok()) status = Run(step);
  const double now = Now();
  for (const std::vector<Work>* works : {&step.decodes, &step.prefills}) {
    for (const Work& work : *works) {
      if (status.ok()) {
        Conclude(work, now);
      } else {
        End(Job::Of(work.sequence), status);
      }
    }
  }
  return std::exchange(ended_, {});
}

absl::Status ServingEngine::Begin(const serving::Step& step) {
  for (const Work& work : step.prefills) {
    Job& job = Job::Of(work.sequence);
    if (!std::exchange(job.has_run, true)) {
      job.served.queue_seconds = Now() - job.arrival;
      stats_.prompt_tokens += job.prompt_length;
      stats_.cached_tokens += job.cached_tokens;
    }
    if (work.start == 0 && model_.decoder->geometry().encoder_length > 0)
      NPUKIT_RETURN_IF_ERROR(
          model_.decoder->WriteEncoderSlot(job.slot, job.request.sequence.encoder_states));
  }
  return absl::OkStatus();
}

Feed ServingEngine::FeedOf(const Work& work) const {
  const Job& job = Job::Of(work.sequence);
  // A prompt is encoded by its whole length. So is a sequence that LongRoPE computes again, while
  // under dynamic RoPE each new token keeps the length that it was generated at.
  const int64_t length = model_.decoder->recompute_length() > 0
                             ? job.length
                             : std::clamp(work.end(), job.prompt_length, job.length);
  return {job.history.Slice(work.start, work.end(), job.proposed),
          job.history.position(length - 1) + 1};
}

absl::Status ServingEngine::Draft(const serving::Step& step) {
  const int64_t draft_vocab = draft_->decoder->vocab_size();
  // A poor proposal costs only time, so what the draft model cannot read is replaced by token 0.
  const auto feed = [&](const Work& work) {
    Feed plain{{.ids = FeedOf(work).tokens.ids}};
    std::ranges::replace_if(
        plain.tokens.ids, [&](int32_t id) { return id < 0 || id >= draft_vocab; }, 0);
    return plain;
  };
  for (int64_t pass = 0;; ++pass) {
    const serving::Step part = DraftPass(step, pass);
    if (part.empty()) return absl::OkStatus();
    for (const GraphRun& run : draft_->graphs.Plan(part)) {
      NPUKIT_ASSIGN_OR_RETURN(const std::vector<Scores> rows, draft_runner_->Run(run, feed));
      for (const Scores& scores : rows) {
        const int32_t id = TopIds(scores.Dense(draft_vocab).values<float>(), 1)[0];
        Job::Of(scores.sequence).proposed.push_back(id < model_.decoder->vocab_size() ? id : 0);
      }
    }
  }
}

absl::Status ServingEngine::Run(const serving::Step& step) {
  for (const GraphRun& run : model_.graphs.Plan(step)) {
    stats_.mixed_runs += run.rows > 0 && run.chunk_tokens > 0;
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Scores> rows,
                            runner_.Run(run, [&](const Work& work) { return FeedOf(work); }));
    for (const Scores& scores : rows) Choose(Job::Of(scores.sequence), scores);
  }
  return absl::OkStatus();
}

// Each token is drawn from the main model just as it would be without speculation. A proposal is
// accepted if it is the token that was drawn, so sampled text does not change either.
void ServingEngine::Choose(Job& job, const Scores& scores) {
  if (job.diverged || job.finished) return;
  job.finished = job.strategy->Advance(scores.Dense(model_.decoder->vocab_size())).empty();
  const int32_t id = job.strategy->result().tokens.back().id;
  job.history.Append(id);
  job.diverged = job.chosen >= std::ssize(job.proposed) || job.proposed[job.chosen] != id;
  ++job.chosen;
}

void ServingEngine::Conclude(const Work& work, double now) {
  Job& job = Job::Of(work.sequence);
  const int64_t chosen = std::exchange(job.chosen, 0);
  if (chosen > 0) {
    if (job.length == job.prompt_length) job.served.first_token_seconds = now - job.arrival;
    job.served.last_token_seconds = now - job.arrival;
    stats_.generated_tokens += chosen;
    stats_.proposed_tokens += work.drafts;
    stats_.accepted_tokens += chosen - 1;
    job.history.ExtendHashes(scheduler_.options().geometry.block_size, job.hashes);
  }
  scheduler_.Advance(work, chosen);
  if (job.finished) return End(job, absl::OkStatus());
  job.diverged = false;
  job.proposed.clear();
  job.drafts = model_.graphs.speculative_tokens();
  if (draft_.has_value() || job.drafts == 0) return;
  job.proposed = ProposeByNgram(job.history.ids(), job.drafts);
  job.drafts = std::ssize(job.proposed);
}

void ServingEngine::End(Job& job, const absl::Status& status) {
  scheduler_.Remove(job);
  Served& served = ended_.emplace_back(job.served);
  served.cached_tokens = job.cached_tokens;
  served.completion = job.strategy->result();
  served.completion.id = job.id;
  served.completion.status = status;
  if (!status.ok()) served.completion.reason = FinishReason::kError;
  jobs_.erase(served.completion.id);
}

EngineStats ServingEngine::stats() const {
  EngineStats stats = stats_;
  stats.running = scheduler_.running();
  stats.waiting = scheduler_.waiting();
  stats.blocks = scheduler_.options().geometry.num_blocks;
  stats.free_blocks = scheduler_.free_blocks();
  stats.preemptions = scheduler_.preemptions();
  stats.rows_sampled_on_device = runner_.rows_sampled_on_device();
  return stats;
}

}  // namespace npukit::serving
