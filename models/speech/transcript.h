// What to ask of a recording, and what was said in it. Public API.
#ifndef NPUKIT_MODELS_SPEECH_TRANSCRIPT_H_
#define NPUKIT_MODELS_SPEECH_TRANSCRIPT_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/runtime/request.h"
#include "sdk/runtime/usage.h"

namespace npukit {

struct TranscriptSegment {
  // From the start of the audio. The model may place an end past the end of the audio.
  double start_seconds = 0;
  double end_seconds = 0;
  std::string text;

  // Which of the transcript's tokens belong to this segment, its timestamp tokens included.
  int64_t first_token = 0;
  int64_t token_count = 0;
};

struct TranscribeOptions {
  // The spoken language, as "de", "<|de|>" or "German". If empty, it is the checkpoint's, or else
  // is detected in the first window.
  std::string language;

  // "transcribe", or "translate" into English. If empty, the checkpoint's.
  std::string task;

  // Text that is taken to precede each window, which steers spelling and style.
  std::string prompt;

  // Cuts the text into timed segments. Audio longer than one window of 30 s is always cut so.
  bool timestamps = false;

  // For streaming. They are called with each piece of text (whole UTF-8) and with each segment, as
  // soon as no later window can change it.
  std::function<void(std::string_view text)> on_text;
  std::function<void(const TranscriptSegment& segment)> on_segment;

  // The name of a LoRA adapter; empty for the base model.
  std::string adapter;

  // These mean what they do in transformers, and each defaults to the checkpoint's setting. A
  // window that fails one of the first two thresholds is decoded again at the next of
  // `temperatures`. One that fails `logprob_threshold` and is likelier to be silent than
  // `no_speech_threshold` is skipped.
  std::vector<double> temperatures;
  std::optional<double> compression_ratio_threshold;
  std::optional<double> logprob_threshold;
  std::optional<double> no_speech_threshold;

  // Whether a window's prompt holds the text of the windows before it.
  std::optional<bool> condition_on_prev_tokens;
};

struct Transcript {
  // Without special tokens or timestamps. Whisper starts it with a space.
  std::string text;

  // The new tokens of every window, and why the last window ended. Only audio that fits in one
  // window keeps its final EOS.
  Completion completion;

  // A code such as "en". Empty if the checkpoint does not tell.
  std::string language;

  // Empty without timestamps.
  std::vector<TranscriptSegment> segments;

  // When each token begins. Empty unless the model was compiled with `token_timestamps`.
  std::vector<double> token_seconds;

  double audio_seconds = 0;

  // The length of the decoder's prompt for the first window.
  int64_t prompt_tokens = 0;

  // All work but the decode steps counts as prefill.
  GenerationUsage usage;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_SPEECH_TRANSCRIPT_H_
