// The place to start: open a model by its name, and give it text, images or audio. Public API.
//
//   auto llm = Session::Open("HuggingFaceTB/SmolLM2-135M-Instruct", {.device = SimulatorPlugin()});
//   if (!llm.ok()) return llm.status();
//   auto first = llm->Chat({.text = "What is an NPU?"}, [](auto text) { std::cout << text; });
//   auto second = llm->Chat({.text = "Say that again in five words."});
//
//   auto resnet = Session::Open("microsoft/resnet-50", {.device = SimulatorPlugin()});
//   std::cout << resnet->Run({.images = {"cat.jpg"}})->text;
//
//   auto whisper = Session::Open("openai/whisper-tiny", {.device = SimulatorPlugin()});
//   std::cout << whisper->Run({.audio = "talk.mp3"})->text;
#ifndef NPUKIT_MODELS_SESSION_SESSION_H_
#define NPUKIT_MODELS_SESSION_SESSION_H_

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/model.h"
#include "models/pipeline/prompt.h"
#include "models/pipeline/source.h"
#include "models/speech/transcript.h"
#include "models/tasks/prediction.h"
#include "sdk/runtime/generation_options.h"
#include "sdk/runtime/usage.h"

namespace npukit {

// The device, and how to compile for it.
using SessionOptions = PipelineOptions;

// A checkpoint is compiled at the first call, and again if a later one needs larger sizes where the
// options leave them open. A session serves one call at a time.
class Session {
 public:
  // Fill in what the model takes. Anything else is an error that names the field.
  struct Input {
    // The prompt, or the text to classify, or the question. For Whisper, it is optional text that
    // is taken to precede the audio.
    std::string text;

    // Paths of JPEG or PNG files. Outside a chat, the text of an image-text model must hold the
    // model's placeholder, such as <image>, once for each.
    std::vector<std::string> images;

    // The path of a WAV, FLAC, OGG or MP3 file.
    std::string audio;

    // For a text encoder: the passage that holds the answer, or the second text of a pair.
    std::optional<std::string> context;
  };

  struct Output {
    // The new text, the transcript, or the best label or answer. It is empty if the model gives
    // only entities or features, which are in `prediction`.
    std::string text;

    // The details. Exactly one is set, according to the kind of model.
    std::optional<Reply> reply;
    std::optional<Transcript> transcript;
    std::optional<Prediction> prediction;
  };

  struct Turn {
    // "system", "user" or "assistant".
    std::string role;
    std::string text;

    // The files are read again at every later turn.
    std::vector<std::string> images;
  };

  // Gets Output::text as it grows, in pieces of whole UTF-8.
  using OnText = std::function<void(std::string_view text)>;

  // `name` is a hub id, a checkpoint folder or a compiled package.
  static absl::StatusOr<Session> Open(const std::string& name, SessionOptions options);

  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  // Does what the model is for: it continues or translates the text, transcribes the audio, or
  // gives an encoder's labels, answer or features. It neither reads nor changes history().
  absl::StatusOr<Output> Run(const Input& input, const OnText& on_text = {});

  // As Run for each input, in shared batches where the model allows. `on_text` follows the first.
  absl::StatusOr<std::vector<Output>> RunBatch(std::span<const Input> inputs,
                                               const OnText& on_text = {});

  // Sends history() and then `input`, as the user's turn, through the checkpoint's chat template.
  // On success, that turn and the model's reply are added to history().
  absl::StatusOr<Output> Chat(const Input& input, const OnText& on_text = {});

  // The conversation so far. Add a system turn before the first Chat, or clear it to start again.
  std::vector<Turn>& history();

  // How tokens are chosen. They start as the checkpoint's settings. An encoder chooses no tokens,
  // and does not read them.
  GenerationOptions& generation();

  // The time that Run, RunBatch and Chat have taken since the last call of this.
  GenerationUsage TakeUsage();

  // The loaded model, compiled for at least these sizes, for tensors or for an Engine. The pointer
  // is valid until a call needs larger ones.
  absl::StatusOr<Model*> GetModel(const Sizing& sizing = {});

 private:
  struct State;

  explicit Session(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_SESSION_SESSION_H_
