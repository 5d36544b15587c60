// From speech to text, with Whisper. It is the part of Session that transcribes, with more control
// over each recording: its language, translation, timestamps, and samples from memory. Public API.
//
//   auto whisper = Transcriber::Open("openai/whisper-tiny", {.device = SimulatorPlugin()});
//   auto transcript = whisper->TranscribeFile("talk.mp3", {.timestamps = true});
#ifndef NPUKIT_MODELS_SPEECH_TRANSCRIBER_H_
#define NPUKIT_MODELS_SPEECH_TRANSCRIBER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "models/pipeline/pipeline.h"
#include "models/speech/transcript.h"

namespace npukit {

// A checkpoint is compiled at the first call. It serves one call at a time.
class Transcriber {
 public:
  // Whether the model generates text from audio, as Whisper does.
  static bool Accepts(const ModelSource& source);

  // `name` is a checkpoint folder, a hub id or a package.
  static absl::StatusOr<Transcriber> Open(const std::string& name, PipelineOptions options);
  static absl::StatusOr<Transcriber> Open(ModelSource source, PipelineOptions options);

  Transcriber(Transcriber&& other) noexcept;
  Transcriber& operator=(Transcriber&& other) noexcept;
  ~Transcriber();

  // The settings for each window of later recordings. They start as those of the checkpoint.
  GenerationOptions& generation();

  // In Hz.
  int64_t sample_rate() const;

  // One channel at sample_rate(), where full scale is 1.
  absl::StatusOr<Transcript> Transcribe(std::span<const float> samples,
                                        const TranscribeOptions& options = {});

  // A WAV, FLAC, OGG or MP3 file of any rate and channel count.
  absl::StatusOr<Transcript> TranscribeFile(const std::string& path,
                                            const TranscribeOptions& options = {});

  // The model, compiled for the present number of beams.
  absl::StatusOr<Model*> GetModel();

 private:
  struct State;

  explicit Transcriber(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_SPEECH_TRANSCRIBER_H_
