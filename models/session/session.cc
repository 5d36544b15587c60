#include "models/session/session.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <variant>

#include "absl/strings/str_join.h"
#include "models/families/architecture.h"
#include "models/pipeline/lazy_model.h"
#include "models/pipeline/prompt_processor.h"
#include "models/pipeline/text_generator.h"
#include "models/speech/recognizer.h"
#include "models/tasks/task.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

using Outputs = std::vector<Session::Output>;

// What turns inputs into outputs, for each kind of model.
using Handler = std::variant<TextGenerator, speech::Recognizer, tasks::Task>;

absl::StatusOr<Handler> LoadHandler(const LazyModel& model, GenerationOptions& generation) {
  if (!model.source().config().is_object())
    return InvalidArgument("an exported program takes tensors; use Model::Forward");
  NPUKIT_RETURN_IF_ERROR(FindArchitecture(model.config()).status());
  if (!model.source().generates()) return tasks::Task::Load(model);
  if (speech::Recognizer::Accepts(model.source())) {
    NPUKIT_ASSIGN_OR_RETURN(speech::Recognizer recognizer, speech::Recognizer::Load(model));
    generation = recognizer.generation_defaults();
    return recognizer;
  }
  NPUKIT_ASSIGN_OR_RETURN(generation, model.source().GenerationDefaults());
  return TextGenerator();
}

// An error if `input` has a field that is not one of `taken`.
absl::Status CheckFields(const Session::Input& input,
                         std::initializer_list<std::string_view> taken) {
  for (const auto& [field, is_given] : {std::pair{"text", !input.text.empty()},
                                        {"images", !input.images.empty()},
                                        {"audio", !input.audio.empty()},
                                        {"context", input.context.has_value()}}) {
    if (is_given && std::ranges::count(taken, field) == 0) {
      return InvalidArgument("this model takes no `", field, "`; give it `",
                             absl::StrJoin(taken, "` or `"), "`");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPromptFields(const Session::Input& input, const PromptProcessor& processor) {
  return processor.takes_images() ? CheckFields(input, {"text", "images"})
                                  : CheckFields(input, {"text"});
}

absl::StatusOr<Query> MakeQuery(const Session::Input& input, Medium medium) {
  if (medium == Medium::kText) {
    NPUKIT_RETURN_IF_ERROR(CheckFields(input, {"text", "context"}));
    return Query{.text = input.text, .context = input.context};
  }
  if (medium == Medium::kAudio) {
    NPUKIT_RETURN_IF_ERROR(CheckFields(input, {"audio"}));
    if (input.audio.empty()) return InvalidArgument("this model needs `audio`");
    return Query{.file = input.audio};
  }
  NPUKIT_RETURN_IF_ERROR(CheckFields(input, {"images"}));
  if (input.images.size() != 1) {
    return InvalidArgument("`images` has ", input.images.size(),
                           " files; this model takes one for each input");
  }
  return Query{.file = input.images[0]};
}

}  // namespace

struct Session::State {
  absl::StatusOr<Outputs> Run(TextGenerator& generator, std::span<const Input> inputs,
                              const OnText& on_text) {
    NPUKIT_ASSIGN_OR_RETURN(const PromptProcessor* processor, generator.GetProcessor(model));
    std::vector<Prompt> prompts;
    for (const Input& input : inputs) {
      NPUKIT_RETURN_IF_ERROR(CheckPromptFields(input, *processor));
      prompts.push_back({.text = input.text, .images = input.images});
    }
    return Generate(generator, prompts, on_text);
  }

  absl::StatusOr<Outputs> Run(const speech::Recognizer& recognizer, std::span<const Input> inputs,
                              const OnText& on_text) {
    for (const Input& input : inputs) {
      NPUKIT_RETURN_IF_ERROR(CheckFields(input, {"audio", "text"}));
      if (input.audio.empty()) return InvalidArgument("this model needs `audio`");
    }
    Outputs outputs;
    for (const Input& input : inputs) {
      const TranscribeOptions options{.prompt = input.text,
                                      .on_text = outputs.empty() ? on_text : nullptr};
      NPUKIT_ASSIGN_OR_RETURN(Transcript transcript,
                              recognizer.TranscribeFile(model, generation, input.audio, options));
      usage += transcript.usage;
      outputs.push_back({.text = transcript.text, .transcript = std::move(transcript)});
    }
    return outputs;
  }

  absl::StatusOr<Outputs> Run(const tasks::Task& task, std::span<const Input> inputs,
                              const OnText& on_text) {
    std::vector<Query> queries;
    for (const Input& input : inputs) {
      NPUKIT_ASSIGN_OR_RETURN(queries.emplace_back(), MakeQuery(input, task.medium()));
    }
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Prediction> predictions, task.Predict(model, queries));
    usage += model.loaded()->TakeUsage();
    Outputs outputs;
    for (Prediction& prediction : predictions)
      outputs.push_back({.text = prediction.text, .prediction = std::move(prediction)});
    if (on_text && !outputs[0].text.empty()) on_text(outputs[0].text);
    return outputs;
  }

  absl::StatusOr<Outputs> Generate(TextGenerator& generator, std::span<const Prompt> prompts,
                                   const OnText& on_text) {
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Reply> replies,
                            generator.Generate(model, generation, prompts, on_text));
    usage += model.loaded()->TakeUsage();
    Outputs outputs;
    for (Reply& reply : replies) outputs.push_back({.text = reply.text, .reply = std::move(reply)});
    return outputs;
  }

  LazyModel model;
  Handler handler;
  GenerationOptions generation;
  std::vector<Turn> history;

  // Kept here, since a model's own count ends when it is replaced by a larger one.
  GenerationUsage usage;
};

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

absl::StatusOr<Session> Session::Open(const std::string& name, SessionOptions options) {
  NPUKIT_ASSIGN_OR_RETURN(ModelSource source, LazyModel::OpenSource(name, options));
  LazyModel model(std::move(source), std::move(options));
  GenerationOptions generation;
  NPUKIT_ASSIGN_OR_RETURN(Handler handler, LoadHandler(model, generation));
  return Session(
      std::make_unique<State>(std::move(model), std::move(handler), std::move(generation)));
}

absl::StatusOr<Session::Output> Session::Run(const Input& input, const OnText& on_text) {
  NPUKIT_ASSIGN_OR_RETURN(Outputs outputs, RunBatch({&input, 1}, on_text));
  return std::move(outputs[0]);
}

absl::StatusOr<Outputs> Session::RunBatch(std::span<const Input> inputs, const OnText& on_text) {
  if (inputs.empty()) return Outputs();
  return std::visit([&](auto& handler) { return state_->Run(handler, inputs, on_text); },
                    state_->handler);
}

absl::StatusOr<Session::Output> Session::Chat(const Input& input, const OnText& on_text) {
  auto* const generator = std::get_if<TextGenerator>(&state_->handler);
  if (generator == nullptr) {
    return InvalidArgument(state_->model.source().config()["model_type"].as_string(),
                           " does not chat; call Run");
  }
  NPUKIT_ASSIGN_OR_RETURN(const PromptProcessor* processor, generator->GetProcessor(state_->model));
  NPUKIT_RETURN_IF_ERROR(CheckPromptFields(input, *processor));
  Prompt prompt{.text = input.text, .chat = true};
  for (const Turn& turn : history()) {
    prompt.history.push_back(processor->ChatMessage(turn.role, turn.text, turn.images.size()));
    prompt.images.insert(prompt.images.end(), turn.images.begin(), turn.images.end());
  }
  prompt.images.insert(prompt.images.end(), input.images.begin(), input.images.end());
  NPUKIT_ASSIGN_OR_RETURN(Outputs outputs, state_->Generate(*generator, {&prompt, 1}, on_text));
  history().push_back({.role = "user", .text = input.text, .images = input.images});
  history().push_back({.role = "assistant", .text = outputs[0].text});
  return std::move(outputs[0]);
}

std::vector<Session::Turn>& Session::history() { return state_->history; }

GenerationOptions& Session::generation() { return state_->generation; }

GenerationUsage Session::TakeUsage() { return std::exchange(state_->usage, {}); }

absl::StatusOr<Model*> Session::GetModel(const Sizing& sizing) { return state_->model.Get(sizing); }

}  // namespace npukit
