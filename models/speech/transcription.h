// Walks a recording window by window, as transformers' sequential long-form generation does.
#ifndef NPUKIT_MODELS_SPEECH_TRANSCRIPTION_H_
#define NPUKIT_MODELS_SPEECH_TRANSCRIPTION_H_

#include <span>

#include "absl/status/statusor.h"
#include "models/families/whisper/log_mel.h"
#include "models/pipeline/model.h"
#include "models/speech/speech_config.h"
#include "models/speech/transcript.h"
#include "models/text/tokenizer.h"

namespace npukit::speech {

// What transcription needs of a checkpoint, besides the model itself.
struct Assets {
  SpeechConfig config;
  LogMel log_mel;
  Tokenizer tokenizer;
  bool token_timestamps = false;
};

// `samples` must not be empty.
absl::StatusOr<Transcript> TranscribeWindows(Model& model, const Assets& assets,
                                             const GenerationOptions& generation,
                                             const TranscribeOptions& options, int32_t adapter,
                                             std::span<const float> samples);

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_TRANSCRIPTION_H_
