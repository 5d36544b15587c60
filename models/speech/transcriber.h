// From speech to text, with Whisper. Public API.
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

namespace speech {
struct Assets;
}  // namespace speech

// A checkpoint is compiled at the first call. One call at a time.
class Transcriber {
 public:
  // Whether the model is one that takes audio.
  static bool Accepts(const ModelSource& source);

  // `name` is a checkpoint folder, a hub id or a package.
  static absl::StatusOr<Transcriber> Open(const std::string& name, PipelineOptions options);
  static absl::StatusOr<Transcriber> Open(ModelSource source, PipelineOptions options);

  // They start as the checkpoint's, and apply to each window.
  GenerationOptions& generation() { return pipeline_.generation(); }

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
  Transcriber(Pipeline pipeline, std::shared_ptr<const speech::Assets> assets)
      : pipeline_(std::move(pipeline)), assets_(std::move(assets)) {}

  Pipeline pipeline_;
  std::shared_ptr<const speech::Assets> assets_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_SPEECH_TRANSCRIBER_H_
