#include "tools/server/text_service.h"

#include <algorithm>
#include <memory>
#include <random>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "models/pipeline/detokenizer.h"
#include "models/pipeline/lazy_model.h"
#include "models/pipeline/model.h"
#include "models/pipeline/prompt_processor.h"
#include "models/pipeline/serving_package.h"
#include "sdk/base/status.h"
#include "tools/server/engine_thread.h"
#include "tools/server/reply_writer.h"
#include "tools/server/request.h"

namespace npukit::server {

namespace {

// How often a request that is waiting for tokens looks whether its client is still there.
constexpr std::chrono::milliseconds kPatience(50);

void Penalize(const Penalties& penalties, std::span<const int32_t> generated,
              std::span<float> scores) {
  for (const auto& [id, bias] : penalties.biases) scores[id] += static_cast<float>(bias);
  absl::flat_hash_set<int32_t> seen;
  for (const int32_t id : generated)
    scores[id] -=
        static_cast<float>(penalties.frequency + (seen.insert(id).second ? penalties.presence : 0));
}

// One request, from its acceptance to the end of its reply. Dropping it frees its slots.
struct Exchange {
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() {
    if (mailbox != nullptr) mailbox->Close();
  }

  // Gives each chunk to `send`, which says whether the client is still there.
  absl::Status Collect(const std::function<bool(const Json&)>& send,
                       const std::function<bool()>& has_hung_up) {
    while (!writer->done()) {
      if (has_hung_up()) return absl::CancelledError("the client hung up");
      for (const Mailbox::Letter& letter : mailbox->Take(kPatience)) {
        if (letter.end.has_value()) NPUKIT_RETURN_IF_ERROR(letter.end->completion.status);
        const Json chunk = writer->Add(letter);
        if (!chunk.is_null() && !send(chunk)) return absl::CancelledError("the client hung up");
      }
    }
    return absl::OkStatus();
  }

  void Stream(const Write& write, const std::function<bool()>& has_hung_up) {
    const auto send = [&](const Json& chunk) { return write("data: " + chunk.Dump() + "\n\n"); };
    const absl::Status status = Collect(send, has_hung_up);
    mailbox->Close();
    if (!status.ok()) {
      write("data: " + HttpResponse::Error(status).body + "\n\n");
    } else if (const Json usage = writer->UsageChunk(); usage.is_null() || send(usage)) {
      write("data: [DONE]\n\n");
    }
  }

  CompletionRequest request;
  std::shared_ptr<Mailbox> mailbox;
  std::optional<ReplyWriter> writer;
};

class TextService {
 public:
  absl::Status Load(const ServiceOptions& options, std::vector<std::string>& notes) {
    name_ = options.name;
    const PipelineOptions& pipeline = options.pipeline;
    NPUKIT_ASSIGN_OR_RETURN(defaults_, options.source.GenerationDefaults());
    NPUKIT_ASSIGN_OR_RETURN(
        processor_, PromptProcessor::Load(options.source.folder(), options.source.config()));
    NPUKIT_ASSIGN_OR_RETURN(
        const ServingPackages packages,
        CompileForServing(options.source, options.draft.has_value() ? &*options.draft : nullptr,
                          pipeline.compile, {}, pipeline.device));
    compiled_ = packages.model.options;
    NPUKIT_ASSIGN_OR_RETURN(serving::GraphSet graphs, serving::GraphSet::Of(packages.model));
    NPUKIT_ASSIGN_OR_RETURN(model_,
                            Model::Load(packages.model, pipeline.device, pipeline.encoder_device));
    const serving::LoadedDecoder main{&model_->decoder(), std::move(graphs)};
    std::optional<serving::LoadedDecoder> draft;
    if (packages.draft.has_value()) {
      NPUKIT_ASSIGN_OR_RETURN(draft_, Decoder::Load(*packages.draft, model_->device()));
      draft.emplace(&*draft_);
      NPUKIT_ASSIGN_OR_RETURN(draft->graphs, serving::GraphSet::Of(*packages.draft));
    }
    notes = FeaturesTurnedOff(main, options.policy);
    if (defaults_.num_beams > 1)
      notes.emplace_back(
          "the checkpoint's `num_beams` is not used: the server does no beam search");
    if (options.pace && !model_->device().ReadCounters().contains("seconds"))
      return InvalidArgument("--pace needs a device that reports its time");
    NPUKIT_ASSIGN_OR_RETURN(auto engine,
                            serving::ServingEngine::Create(main, options.policy, std::move(draft)));
    engine_.emplace(std::move(engine), options.pace);
    return absl::OkStatus();
  }

  const CompileOptions& compiled() const { return compiled_; }

  absl::StatusOr<HttpResponse> Complete(const HttpRequest& http, bool is_chat) {
    const auto exchange = std::make_shared<Exchange>();
    NPUKIT_ASSIGN_OR_RETURN(exchange->request,
                            ReadCompletionRequest(http.body, is_chat, defaults_));
    NPUKIT_RETURN_IF_ERROR(Begin(*exchange));
    if (exchange->request.stream)
      return HttpResponse{.content_type = "text/event-stream",
                          .stream = std::bind_front(&Exchange::Stream, exchange)};
    NPUKIT_RETURN_IF_ERROR(exchange->Collect({}, http.has_hung_up));
    return HttpResponse::Of(exchange->writer->Whole());
  }

  std::vector<Metric> Metrics() const {
    const EngineThread::Totals totals = engine_->totals();
    const serving::EngineStats& engine = totals.engine;
    const auto count = [](std::string_view name, std::string_view help, int64_t value) {
      return Metric{name, help, static_cast<double>(value)};
    };
    return {count("requests_running", "Sequences that have a slot.", engine.running),
            count("requests_waiting", "Sequences that wait for one.", engine.waiting),
            count("kv_blocks", "Blocks in the pool.", engine.blocks),
            count("kv_blocks_free", "Blocks that no sequence uses.", engine.free_blocks),
            count("requests_total", "Sequences that have ended.", totals.requests),
            count("requests_cancelled_total", "Sequences whose client hung up.", totals.cancelled),
            count("steps_total", "Steps of the scheduler.", engine.steps),
            count("prompt_tokens_total", "Tokens of prompts.", engine.prompt_tokens),
            count("prefix_hit_tokens_total", "Tokens of prompts that were found in the cache.",
                  engine.cached_tokens),
            count("generation_tokens_total", "New tokens.", engine.generated_tokens),
            count("preemptions_total", "Sequences that lost their blocks.", engine.preemptions),
            count("proposed_tokens_total", "Speculative tokens.", engine.proposed_tokens),
            count("accepted_tokens_total", "Speculative tokens that were right.",
                  engine.accepted_tokens),
            {"device_seconds_total", "The device's own clock.", totals.simulated_seconds}};
  }

 private:
  bool is_seq2seq() const { return compiled_.enc_max_seq_len > 0; }

  absl::StatusOr<TensorMap> Process(const Input& input) const {
    if (!input.ids.empty())
      return TensorMap{{"input_ids", Tensor::FromInts({1, std::ssize(input.ids)}, input.ids)}};
    // A text that is far too long is refused before all its tokens take memory.
    std::string text = input.prompt.text;
    for (const Json& message : input.prompt.history) {
      text += message["content"].as_string();
      for (const Json& part : message["content"].items()) text += part["text"].as_string();
    }
    if (text.size() > kLongTextBytes) {
      const int64_t most = is_seq2seq() ? compiled_.enc_max_seq_len : engine_->capacity();
      NPUKIT_RETURN_IF_ERROR(processor_->tokenizer().Encode(text, {.max_tokens = most}).status());
    }
    NPUKIT_ASSIGN_OR_RETURN(TensorMap inputs, processor_->Process(input.prompt));
    if (inputs.at("input_ids").elements() == 0) return InvalidArgument("`prompt` is empty");
    return inputs;
  }

  // Text that continues a prompt is decoded after it, and so keeps the space before its first word.
  TextStream StreamFor(const CompletionRequest& request, const TensorMap& inputs) const {
    const std::span<const int32_t> ids = inputs.at("input_ids").values<int32_t>();
    return {processor_->tokenizer(), request.is_chat || is_seq2seq() ? ids.first(0) : ids};
  }

  // On the engine's thread.
  absl::Status AddChoices(const CompletionRequest& request, const TensorMap& inputs,
                          std::vector<Request>& all, int64_t& prompt_tokens) {
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> made,
                            model_->MakeRequests(inputs, request.options));
    const int64_t length = made[0].prompt.size();
    prompt_tokens += is_seq2seq() ? inputs.at("input_ids").elements() : length;
    const int64_t room = engine_->capacity() + 1 - length;
    const int64_t wanted = request.options.max_new_tokens;
    if (room < (request.states_limit ? wanted : 1)) {
      return absl::OutOfRangeError(
          absl::StrCat("the request is too long: its prompt of ", length, " tokens",
                       request.states_limit ? absl::StrCat(" and `max_tokens` of ", wanted) : "",
                       " would pass the context of ", engine_->capacity()));
    }
    for (int64_t i = 0; i < request.n; ++i) {
      Request& choice = all.emplace_back(made[0]);
      choice.options.max_new_tokens = wanted > 0 ? wanted : room;
      choice.options.seed = request.has_seed ? request.options.seed + i : seeds_();
      if (!request.penalties.empty())
        choice.adjust_scores = std::bind_front(Penalize, request.penalties);
      if (request.options.stop_strings.empty()) continue;
      choice.on_token = [text = std::make_shared<Detokenizer>(
                             StreamFor(request, inputs), request.options.stop_strings, nullptr)](
                            const GeneratedToken& token) { return text->Push(token.id); };
    }
    return absl::OkStatus();
  }

  absl::Status Begin(Exchange& exchange) {
    CompletionRequest& request = exchange.request;
    NPUKIT_ASSIGN_OR_RETURN(const std::string adapter_name,
                            AdapterFor(request.model, name_, AdapterNames(compiled_)));
    NPUKIT_ASSIGN_OR_RETURN(const int32_t adapter, AdapterId(compiled_, adapter_name));
    if (request.model.empty()) request.model = name_;
    for (const auto& [id, bias] : request.penalties.biases) {
      if (id >= model_->decoder().vocab_size())
        return InvalidArgument("`logit_bias` names ", id, ", which is no token of this model");
    }
    std::vector<TensorMap> inputs;
    std::vector<TextStream> streams;
    for (const Input& input : std::exchange(request.inputs, {})) {
      NPUKIT_ASSIGN_OR_RETURN(inputs.emplace_back(), Process(input));
      inputs.back()["adapter_ids"] = Tensor::FromInts({1}, {&adapter, 1});
      for (int64_t i = 0; i < request.n; ++i) streams.push_back(StreamFor(request, inputs.back()));
    }
    int64_t prompt_tokens = 0;
    NPUKIT_ASSIGN_OR_RETURN(
        exchange.mailbox, engine_->Submit([&]() -> absl::StatusOr<std::vector<Request>> {
          std::vector<Request> all;
          for (const TensorMap& each : inputs)
            NPUKIT_RETURN_IF_ERROR(AddChoices(request, each, all, prompt_tokens));
          return all;
        }));
    exchange.writer.emplace(request, processor_->tokenizer(), std::move(streams), prompt_tokens);
    return absl::OkStatus();
  }

  std::string name_;
  GenerationOptions defaults_;
  CompileOptions compiled_;
  std::optional<PromptProcessor> processor_;
  std::optional<Model> model_;
  std::optional<Decoder> draft_;
  std::mt19937_64 seeds_{std::random_device()()};
  std::optional<EngineThread> engine_;
};

}  // namespace

absl::StatusOr<Service> OpenTextService(const ServiceOptions& options) {
  const auto text = std::make_shared<TextService>();
  Service service{.metrics = [text] { return text->Metrics(); }};
  NPUKIT_RETURN_IF_ERROR(text->Load(options, service.notes));
  service.adapters = AdapterNames(text->compiled());
  service.posts["/v1/completions"] = [text](const HttpRequest& request) {
    return text->Complete(request, false);
  };
  service.posts["/v1/chat/completions"] = [text](const HttpRequest& request) {
    return text->Complete(request, true);
  };
  return service;
}

}  // namespace npukit::server
