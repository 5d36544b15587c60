// Speech recognition with a Whisper model: what it needs of the checkpoint, and the checks that a
// request must pass before the model is compiled for it.
#ifndef NPUKIT_MODELS_SPEECH_RECOGNIZER_H_
#define NPUKIT_MODELS_SPEECH_RECOGNIZER_H_

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "models/pipeline/lazy_model.h"
#include "models/speech/transcript.h"
#include "models/speech/transcription.h"
#include "sdk/runtime/generation_options.h"

namespace npukit::speech {

class Recognizer {
 public:
  // Whether the model generates text from audio.
  static bool Accepts(const ModelSource& source);

  // Reads the checkpoint's settings, feature extractor and tokenizer. The model is not loaded yet.
  static absl::StatusOr<Recognizer> Load(const LazyModel& model);

  // The checkpoint's generation settings, as transformers applies them to Whisper.
  const GenerationOptions& generation_defaults() const { return generation_defaults_; }

  // In Hz.
  int64_t sample_rate() const { return assets_.log_mel.sample_rate(); }

  // `model` is the one that Load was given. `samples` is one channel at sample_rate().
  absl::StatusOr<Transcript> Transcribe(LazyModel& model, const GenerationOptions& generation,
                                        std::span<const float> samples,
                                        const TranscribeOptions& options) const;
  absl::StatusOr<Transcript> TranscribeFile(LazyModel& model, const GenerationOptions& generation,
                                            const std::string& path,
                                            const TranscribeOptions& options) const;

 private:
  Recognizer(Assets assets, GenerationOptions generation_defaults)
      : assets_(std::move(assets)), generation_defaults_(std::move(generation_defaults)) {}

  Assets assets_;
  GenerationOptions generation_defaults_;
};

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_RECOGNIZER_H_
